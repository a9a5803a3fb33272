"""Quantile regression forests (Meinshausen 2006).

scikit-learn has none, and saved models hold this class. The trees themselves are scikit-learn's.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestRegressor

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public

_ROWS_AT_ONCE = 2000


@public
class RandomForestQuantiles(BaseEstimator):
    """A row's quantiles are those of the training targets, each weighted by how often it shares a leaf with the row."""

    fit_cost = Cost(0.1, 0.13, rows=1.1, columns=0.7, predict=0.015, trial=0.05)

    def __init__(
        self,
        quantiles: Sequence[float] = (0.1, 0.5, 0.9),
        n_estimators: int = 100,
        max_features: float = 0.5,
        min_samples_leaf: int = 10,
        max_depth: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.quantiles, self.n_estimators, self.max_features = quantiles, n_estimators, max_features
        self.min_samples_leaf, self.max_depth, self.random_state = min_samples_leaf, max_depth, random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        options = {name: value for name, value in self.get_params().items() if name != "quantiles"}
        self.forest_ = RandomForestRegressor(**options).fit(X, y, sample_weight)
        order = np.argsort(y, kind="stable")
        weight = np.ones(len(y)) if sample_weight is None else sample_weight[order]
        by_leaf = self._leaves(np.asarray(X)[order]).T @ sparse.diags_array(weight)
        totals = by_leaf.sum(axis=1)
        self.shares_ = sparse.csr_matrix(sparse.diags_array(1 / np.where(totals > 0, totals, 1)) @ by_leaf)
        self.targets_ = y[order]
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Of shape (rows, quantiles)."""
        quantiles, levels = [], np.asarray(self.quantiles)
        for start in range(0, len(X), _ROWS_AT_ONCE):
            shares = (self._leaves(X[start : start + _ROWS_AT_ONCE]) @ self.shares_).sorted_indices()
            for first, last in pairwise(shares.indptr):
                below = shares.data[first:last].cumsum()
                quantiles.append(self.targets_[shares.indices[first + np.searchsorted(below, levels * below[-1])]])
        return np.array(quantiles)

    def _leaves(self, X: np.ndarray) -> sparse.csr_array:
        """With a column for each node of each tree, and a 1 where the row ends."""
        ends = np.cumsum([0, *(tree.tree_.node_count for tree in self.forest_.estimators_)])
        nodes = self.forest_.apply(X) + ends[:-1]
        starts = np.arange(0, nodes.size + 1, nodes.shape[1])
        return sparse.csr_array((np.ones(nodes.size), nodes.ravel(), starts), shape=(len(X), ends[-1]))
