"""Turns free text into a few dense columns: a ridge regression's scores, and indicators of the most useful terms."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.left_out import PARTS, part_of_each_row, standardized_targets
from stacklab.preprocessing.step import Column, Step, derived
from stacklab.preprocessing.steps.terms import Terms

_PENALTY = 3.0
_PRIOR_ROWS = 10
"""They are added to a term's count, so that a rare term needs a larger effect to be chosen."""


@dataclass(frozen=True, eq=False)
class TextScores(Step):
    marked: int = 0
    """How many terms get an indicator."""
    terms: Terms = field(default_factory=Terms)
    coefficients: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    telling: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """The positions of the terms that have an indicator."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        terms, X = self.terms.fit(rows, columns)
        targets, part = standardized_targets(rows), part_of_each_row(rows)
        weight = rows.weight_or_ones / rows.weight_or_ones.mean()
        fits = np.array([_ridge(X, targets, weight * (part != held)) for held in range(PARTS)])
        left_out = np.array([X @ fit for fit in fits])[part, np.arange(len(rows))]

        present = (X > 0).astype(float)
        effects = present.T @ (targets * weight[:, None])
        evidence = (effects**2).sum(axis=1) / (present.T @ weight + _PRIOR_ROWS)
        telling = np.argsort(-evidence, kind="stable")[: self.marked]
        fitted = TextScores(self.marked, terms, fits.mean(axis=0), telling)
        return fitted, np.hstack([left_out, present[:, telling].toarray()])

    def transform(self, X: np.ndarray) -> np.ndarray:
        terms = self.terms.transform(X)
        return np.hstack([terms @ self.coefficients, (terms[:, self.telling] > 0).toarray()])

    def describe(self, columns: list[Column]) -> list[Column]:
        name = columns[0].name
        scores = [f"{name} (score {number})" for number in range(self.coefficients.shape[1])]
        return derived(scores + [f"{name} (term {number})" for number in self.telling])


def _ridge(terms: sparse.csr_array, targets: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The coefficients, of shape (terms, targets)."""
    used = weight > 0
    if not used.any():
        return np.zeros((terms.shape[1], targets.shape[1]))
    model = Ridge(_PENALTY, fit_intercept=False, solver="sparse_cg", tol=1e-2)
    model.fit(terms[used], targets[used], weight[used])
    return model.coef_.reshape(targets.shape[1], -1).T
