"""Fills each gap in a number with its column's median."""

from dataclasses import dataclass

import numpy as np

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Step


@dataclass(frozen=True, eq=False)
class FillGaps(Step):
    fill: np.ndarray | float = 0.0

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        fitted = FillGaps(medians_of(rows.X))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(X), self.fill, X)


def medians_of(numbers: np.ndarray) -> np.ndarray:
    """A column with no values gets 0. This is much faster than `np.nanmedian`, since most columns have no gaps."""
    medians = np.median(numbers, axis=0)
    for position in np.flatnonzero(np.isnan(medians)):
        present = numbers[~np.isnan(numbers[:, position]), position]
        medians[position] = np.median(present) if len(present) else 0.0
    return medians
