"""Standardises numbers."""

from dataclasses import dataclass

import numpy as np

from stacklab.core.rows import Features, Rows
from stacklab.core.scales import spread_of
from stacklab.preprocessing.step import Column, Step


@dataclass(frozen=True, eq=False)
class Scaling(Step):
    """(x - centre) / spread, by column."""

    centre: np.ndarray | float = 0.0
    spread: np.ndarray | float = 1.0

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        fitted = standard_scaling(rows.X)
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        centred = np.subtract(X, self.centre, dtype=float)
        return np.divide(centred, self.spread, out=centred)


def standard_scaling(numbers: np.ndarray) -> Scaling:
    """A column that is constant, up to rounding, has no unit. So it becomes 0, whatever new rows hold."""
    spread = spread_of(numbers)
    return Scaling(numbers.mean(axis=0), np.where(spread > 0, spread, np.inf))
