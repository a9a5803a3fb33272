"""Replaces each category by its mean of the standardised target, shrunk towards 0."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.left_out import means_by_code, part_of_each_row, standardized_targets
from stacklab.preprocessing.step import Column, Step, derived
from stacklab.preprocessing.steps.codes import codes_of


@dataclass(frozen=True, eq=False)
class TargetMeans(Step):
    categories: list[str] = field(default_factory=list)
    means: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    """A row for each category, and a last row for a new one."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        codes, categories = pd.factorize(rows.X, sort=True)
        means, left_out = means_by_code(codes, standardized_targets(rows), rows.weight_or_ones, part_of_each_row(rows))
        return TargetMeans(list(categories), means), left_out

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.means[codes_of(X, self.categories)]

    def describe(self, columns: list[Column]) -> list[Column]:
        return derived([f"{columns[0].name} (mean {number})" for number in range(self.means.shape[1])])
