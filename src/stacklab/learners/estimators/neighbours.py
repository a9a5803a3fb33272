"""Nearest neighbours that take row weights, which scikit-learn's do not. A neighbour's vote counts by its weight."""

from typing import Any, Self

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from stacklab.learners.estimators import public


def shares_of_votes(distances: np.ndarray, weights: Any, row_weights: np.ndarray) -> np.ndarray:
    """Of shape (rows, neighbours), as are `distances` and `row_weights`. `weights` is scikit-learn's parameter."""
    shares = row_weights * weights(distances) if callable(weights) else row_weights
    if weights == "distance":
        coincide = distances == 0
        shares = shares * np.where(coincide[:, :1], coincide, 1 / np.where(coincide, 1, distances))
    return shares / shares.sum(axis=1, keepdims=True)


@public
class WeightedNeighboursRegressor(KNeighborsRegressor):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.targets_, self.row_weights_ = np.asarray(y), np.ones(len(y)) if sample_weight is None else sample_weight
        return super().fit(X, y)

    def predict(self, X: Any) -> np.ndarray:
        distances, nearest = self.kneighbors(X)
        shares = shares_of_votes(distances, self.weights, self.row_weights_[nearest])
        return (shares * self.targets_[nearest]).sum(axis=1)


@public
class WeightedNeighboursClassifier(KNeighborsClassifier):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.codes_ = np.unique(y, return_inverse=True)[1]
        self.row_weights_ = np.ones(len(y)) if sample_weight is None else sample_weight
        return super().fit(X, y)

    def predict_proba(self, X: Any) -> np.ndarray:
        distances, nearest = self.kneighbors(X)
        shares, codes = shares_of_votes(distances, self.weights, self.row_weights_[nearest]), self.codes_[nearest]
        return np.column_stack([(shares * (codes == code)).sum(axis=1) for code in range(len(self.classes_))])

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
