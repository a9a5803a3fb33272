"""Keeps a sparse matrix sparse. Its gaps become 0."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Output, Step


@dataclass(frozen=True, eq=False)
class SparseColumns(Step):
    standardizes: bool = False
    """Whether it divides by the spread. Centring would fill the matrix, so that is left to an intercept."""
    spread: np.ndarray = field(default_factory=lambda: np.empty(0))

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        spread = StandardScaler(with_mean=False).fit(rows.X).scale_ if self.standardizes else 1.0
        fitted = replace(self, spread=spread * np.ones(rows.X.shape[1]))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: Features) -> Features:
        scaled = sparse.csr_array(X) @ sparse.diags_array(1 / self.spread)
        np.nan_to_num(scaled.data, copy=False)
        return scaled

    def describe(self, columns: list[Column]) -> list[Column]:
        return [Column(str(position)) for position in range(len(self.spread))]

    @property
    def output(self) -> Output:
        return Output.SPARSE
