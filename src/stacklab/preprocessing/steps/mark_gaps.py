"""Makes a column of 0 and 1 that marks the gaps, for each numeric column that has enough of them."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Step, derived

_FEWEST_GAPS = 5


@dataclass(frozen=True, eq=False)
class MarkGaps(Step):
    marked: np.ndarray = field(default_factory=lambda: np.empty(0, bool))

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        fitted = MarkGaps(np.isnan(rows.X).sum(axis=0) >= _FEWEST_GAPS)
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.isnan(X[:, self.marked])

    def describe(self, columns: list[Column]) -> list[Column]:
        return derived([f"{column.name}=(missing)" for column in compress(columns, self.marked)])
