"""Keeps the encoded features that have the largest F statistic."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import orth

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Step


@dataclass(frozen=True, eq=False)
class Screen(Step):
    count: int
    kept: np.ndarray | None = None
    """Their positions, or None if there are no more features than `count`."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        if rows.X.shape[1] <= self.count:
            return self, rows.X
        best = np.argsort(-_explained_shares(rows), kind="stable")[: self.count]
        fitted = replace(self, kept=np.sort(best))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: Features) -> Features:
        if self.kept is None:
            return X
        if isinstance(X, pd.DataFrame):
            return X.iloc[:, self.kept].set_axis(range(len(self.kept)), axis=1)
        return X[:, self.kept]

    def describe(self, columns: list[Column]) -> list[Column]:
        return columns if self.kept is None else [columns[position] for position in self.kept]


def _explained_shares(rows: Rows) -> np.ndarray:
    """The share of each feature's variance that the target explains. The F statistic rises with it."""
    X, weight = rows.X, rows.weight_or_ones / rows.weight_or_ones.sum()
    if isinstance(X, pd.DataFrame):
        numbers = X.astype(float)
        X = numbers.fillna(numbers.mean()).to_numpy()
    if sparse.issparse(X):
        variance = weight @ X.multiply(X) - (weight @ X) ** 2
    else:
        X = np.where(np.ptp(X, axis=0) > 0, X - weight @ X, 0.0)
        variance = weight @ X**2
    root = np.sqrt(weight)[:, None]
    directions = orth(root * (rows.targets - weight @ rows.targets), rcond=1e-9)
    explained = ((X.T @ (root * directions)) ** 2).sum(axis=1)
    return explained / np.where(variance > 0, variance, np.inf)
