"""Makes a sparse column of 0 and 1 for every category, however many there are."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Output, Step, derived
from stacklab.preprocessing.steps.codes import codes_of


@dataclass(frozen=True, eq=False)
class SparseIndicators(Step):
    categories: list[str] = field(default_factory=list)

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        fitted = SparseIndicators(sorted(pd.unique(rows.X)))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> sparse.csr_array:
        codes = codes_of(X, self.categories)
        return one_in_each_row(codes, codes >= 0, len(self.categories))

    def describe(self, columns: list[Column]) -> list[Column]:
        return derived([f"{columns[0].name}={category}" for category in self.categories])

    @property
    def output(self) -> Output:
        return Output.SPARSE


def one_in_each_row(positions: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix in which each row has one value, at its position."""
    starts = np.arange(len(positions) + 1, dtype=np.int32)
    positions = positions.clip(0).astype(np.int32)  # A new category has the code -1, and the value 0.
    return sparse.csr_array((values.astype(float), positions, starts), (len(positions), width))
