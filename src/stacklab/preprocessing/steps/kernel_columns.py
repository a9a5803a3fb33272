"""Takes the fitting rows' columns from a precomputed kernel."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Output, Step


@dataclass(frozen=True, eq=False)
class KernelColumns(Step):
    """The index of the fitting rows says which columns are theirs. The output's columns have no names."""

    positions: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        fitted = KernelColumns(rows.X.index.to_numpy())
        return fitted, fitted.transform(rows.X)

    def transform(self, X: Features) -> Features:
        return X[:, self.positions] if sparse.issparse(X) else np.asarray(X)[:, self.positions]

    def describe(self, columns: list[Column]) -> list[Column]:
        return []

    @property
    def output(self) -> Output:
        return Output.AS_GIVEN
