"""Gives a linear model each number, a mark of its gaps, and a linear spline of it, in a sparse matrix."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Output, Step, derived
from stacklab.preprocessing.steps.sparse_indicators import one_in_each_row

_KNOTS = 12


@dataclass(frozen=True, eq=False)
class WithSplines(Step):
    scaling: Step
    """It fills the gaps and scales the numbers, before the knots are put at their quantiles."""
    knots: list[np.ndarray] = field(default_factory=list)

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        scaling, scaled = self.scaling.fit(rows, columns)
        shares = np.linspace(0, 1, _KNOTS)
        knots = [np.unique(np.quantile(column, shares, method="nearest").round(9)) for column in scaled.T]
        return WithSplines(scaling, knots), _expanded(scaled, np.isnan(rows.X), knots)

    def transform(self, X: np.ndarray) -> sparse.csr_array:
        return _expanded(self.scaling.transform(X), np.isnan(X), self.knots)

    def describe(self, columns: list[Column]) -> list[Column]:
        names = [f"{column.name} (missing)" for column in columns]
        for column, knots in zip(columns, self.knots, strict=True):
            names += [f"{column.name} (knot {number})" for number in range(len(knots))]
        return columns + derived(names)

    @property
    def output(self) -> Output:
        return Output.SPARSE


def _expanded(scaled: np.ndarray, gaps: np.ndarray, knots: list[np.ndarray]) -> sparse.csr_array:
    splines = [_basis(column, own) for column, own in zip(scaled.T, knots, strict=True)]
    return sparse.hstack([sparse.csr_array(np.hstack([scaled, gaps])), *splines], "csr", float)


def _basis(values: np.ndarray, knots: np.ndarray) -> sparse.csr_array:
    """Each value is shared between the knots on either side of it.

    scikit-learn's SplineTransformer needs the same number of knots in every column, and at least two.
    Here a column has only as many as it has distinct quantiles, and a constant one has a single knot.
    """
    place = np.interp(values, knots, np.arange(len(knots)))
    below = np.floor(place)
    share_above = place - below
    lower = one_in_each_row(below, 1 - share_above, len(knots))
    return lower + one_in_each_row(np.ceil(place), share_above, len(knots))
