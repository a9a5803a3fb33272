"""Giving a learner fewer features: some of the table's columns, and the best of what they are encoded as."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.linalg import orth

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.encoding import Encoder, as_table


class Selecting(Encoder):
    """Another encoder, which does not get the `hidden` columns, and of whose features `screen` are kept."""

    kept: np.ndarray | None = None

    def __init__(self, inner: Encoder, hidden: tuple[str, ...], screen: int | None) -> None:
        self.inner, self.kind, self.hidden, self.screen = inner, inner.kind, list(hidden), screen

    def fit_transform(self, rows: Rows) -> Features:
        encoded = self.inner.fit_transform(rows.with_features(self._visible(rows.X)))
        if self.screen is not None and self.screen < encoded.shape[1]:
            self.kept = np.sort(np.argsort(-_explained_shares(encoded, rows), kind="stable")[: self.screen])
        return self._screened(encoded)

    def transform(self, X: Features) -> Features:
        return self._screened(self.inner.transform(self._visible(X)))

    @property
    def names(self) -> list[str]:
        names = self.inner.names
        return names if self.kept is None else [names[position] for position in self.kept]

    @property
    def categorical(self) -> list[int]:
        coded = self.inner.categorical
        return coded if self.kept is None else np.flatnonzero(np.isin(self.kept, coded)).tolist()

    def _visible(self, X: Features) -> Features:
        if not self.hidden:
            return X
        table = as_table(X)
        return table.loc[:, ~table.columns.map(str).isin(self.hidden)]

    def _screened(self, encoded: Features) -> Features:
        if self.kept is None:
            return encoded
        if isinstance(encoded, pd.DataFrame):
            return encoded.iloc[:, self.kept].set_axis(range(len(self.kept)), axis=1)
        return encoded[:, self.kept]


def _explained_shares(X: Features, rows: Rows) -> np.ndarray:
    """The share of each feature's variance that the target explains. The F statistic rises with it."""
    weight = rows.weight_or_ones / rows.weight_or_ones.sum()
    if sparse.issparse(X):
        variance = weight @ X.multiply(X) - (weight @ X) ** 2
    else:
        X = X.astype(float).fillna(X.astype(float).mean()).to_numpy() if isinstance(X, pd.DataFrame) else X
        X = np.where(np.ptp(X, axis=0) > 0, X - weight @ X, 0.0)
        variance = weight @ X**2
    root = np.sqrt(weight)[:, None]
    directions = orth(root * (rows.targets - weight @ rows.targets), rcond=1e-9)
    return ((X.T @ (root * directions)) ** 2).sum(axis=1) / np.where(variance > 0, variance, np.inf)
