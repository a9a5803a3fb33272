"""The features of an additive model."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import SplineTransformer

from stacklab.learners.estimators import public


@public
class AdditiveSplines(TransformerMixin, BaseEstimator):
    """Each column as it is, and a cubic spline basis for those with more than three values.

    Under a ridge penalty the model then shrinks towards a straight line, not towards a constant.
    """

    def __init__(self, n_knots: int = 5) -> None:
        self.n_knots = n_knots

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        self.curved_ = (np.diff(np.sort(X, axis=0), axis=0) > 1e-9 * np.ptp(X, axis=0)).sum(axis=0) >= 3
        self.splines_ = None
        if self.curved_.any():
            # Quantiles of the distinct values never coincide, however often one value repeats.
            levels = np.linspace(0, 1, self.n_knots)
            knots = np.column_stack([np.quantile(np.unique(column), levels) for column in X[:, self.curved_].T])
            self.splines_ = SplineTransformer(knots=knots, extrapolation="constant").fit(X[:, self.curved_])
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X if self.splines_ is None else np.hstack([X, self.splines_.transform(X[:, self.curved_])])
