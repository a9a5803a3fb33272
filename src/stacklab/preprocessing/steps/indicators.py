"""Makes a column of 0 and 1 for each of the commonest categories."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Step, derived
from stacklab.preprocessing.steps.codes import codes_of

MOST_INDICATORS = 100
"""A rarer category gets a row of zeros, as a new one does."""


@dataclass(frozen=True, eq=False)
class Indicators(Step):
    categories: list[str] = field(default_factory=list)

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        codes, categories = pd.factorize(rows.X, sort=True)
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_INDICATORS]
        fitted = Indicators(sorted(categories[commonest]))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return codes_of(X, self.categories)[:, None] == np.arange(len(self.categories))

    def describe(self, columns: list[Column]) -> list[Column]:
        return derived([f"{columns[0].name}={category}" for category in self.categories])
