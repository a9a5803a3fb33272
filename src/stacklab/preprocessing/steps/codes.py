"""Gives each category its place in the alphabet, and a new one -1."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Step


@dataclass(frozen=True, eq=False)
class Codes(Step):
    categories: list[str] = field(default_factory=list)

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        fitted = Codes(sorted(pd.unique(rows.X)))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return codes_of(X, self.categories)[:, None]

    def describe(self, columns: list[Column]) -> list[Column]:
        return [Column(columns[0].name, categories=len(self.categories))]


def codes_of(text: np.ndarray, categories: list[str]) -> np.ndarray:
    """Each cell's position among the categories, or -1."""
    return pd.Index(categories, dtype=object).get_indexer(pd.Index(text, dtype=object))
