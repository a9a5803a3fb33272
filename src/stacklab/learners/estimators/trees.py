"""Single trees in the manner of CART."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public


class _Rpart(BaseEstimator):
    """A tree with the defaults of R's rpart: a split has to remove `cp` of the root's impurity."""

    fit_cost = Cost(0.003, 0.005, rows=1.2)

    def __init__(
        self,
        cp: float = 0.01,
        min_samples_split: int = 20,
        min_samples_leaf: int = 7,
        max_depth: int | None = 30,
        max_leaf_nodes: int | None = None,
        max_features: float | str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.cp = cp
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.max_leaf_nodes = max_leaf_nodes
        self.max_features = max_features
        self.random_state = random_state

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.tree_.predict(X)

    def _grow(self, kind: Any, impurity: float, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> Self:
        params = self.get_params()
        self.tree_ = kind(ccp_alpha=params.pop("cp") * impurity, **params).fit(X, y, sample_weight=weight)
        return self


@public
class RpartRegressor(RegressorMixin, _Rpart):
    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        variance = np.average((y - np.average(y, weights=sample_weight)) ** 2, weights=sample_weight)
        return self._grow(DecisionTreeRegressor, variance, X, y, sample_weight)


@public
class RpartClassifier(ClassifierMixin, _Rpart):
    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        counts = np.bincount(codes, sample_weight)
        gini = 1 - ((counts / counts.sum()) ** 2).sum()
        return self._grow(DecisionTreeClassifier, gini, X, y, sample_weight)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.tree_.predict_proba(X)


@public
class PrunedSubtrees(BaseEstimator):
    """One regression tree, pruned back by cost-complexity (Breiman 1996).

    `predict` gives a column for each size from 1 to `max_leaves`: the largest subtree of the sequence that fits in it.
    """

    fit_cost = Cost(0.05, 0.005, rows=1.2)

    MANY_MEMBERS = True

    def __init__(self, max_leaves: int = 50, min_samples_leaf: int = 3, random_state: int | None = None) -> None:
        self.max_leaves = max_leaves
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.tree_ = DecisionTreeRegressor(
            min_samples_leaf=self.min_samples_leaf, max_leaf_nodes=4 * self.max_leaves, random_state=self.random_state
        ).fit(X, y, sample_weight=sample_weight)
        self.values_ = _values_by_size(self.tree_.tree_, self.max_leaves)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.values_[self.tree_.apply(X)]


def _values_by_size(tree: Any, max_leaves: int) -> np.ndarray:
    """What each node's rows are predicted to be, of shape (nodes, sizes), cutting the weakest link step by step."""
    below = np.eye(tree.node_count, dtype=bool)
    for node in np.flatnonzero(tree.children_left >= 0)[::-1]:
        below[node] |= below[tree.children_left[node]] | below[tree.children_right[node]]
    error = tree.impurity * tree.weighted_n_node_samples
    is_leaf, current = tree.children_left < 0, tree.value[:, 0, 0].copy()
    values = np.empty((tree.node_count, max_leaves))
    for size in range(max_leaves, 0, -1):
        while is_leaf.sum() > size:
            leaves = below[:, is_leaf].sum(axis=1)
            cost = (error - below[:, is_leaf] @ error[is_leaf]) / np.maximum(leaves - 1, 1)
            weakest = np.where(leaves > 1, cost, np.inf).argmin()
            is_leaf[below[weakest]], current[below[weakest]] = False, tree.value[weakest, 0, 0]
            is_leaf[weakest] = True
        values[:, size - 1] = current
    return values
