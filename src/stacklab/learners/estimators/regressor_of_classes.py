"""Lets a regressor be a member of a stack of classifiers."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, get_tags

from stacklab.learners.conventions import fit_keyword
from stacklab.learners.estimators import public
from stacklab.learners.factory import unfitted


@public
class RegressorOfClasses(ClassifierMixin, BaseEstimator):
    """A regressor among classifiers. As in scikit-learn's stacks, it is fitted on the classes' positions in `labels`.

    Its decision values are its prediction beside zeros. With `by_class`, they say how near that is to each class.
    """

    def __init__(self, estimator: Any, labels: np.ndarray, by_class: bool) -> None:
        self.estimator, self.labels, self.by_class = estimator, labels, by_class

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        keyword = None if sample_weight is None else fit_keyword(self.estimator, "sample_weight")
        self.classes_, weights = np.unique(y), {keyword: sample_weight} if keyword else {}
        self.estimator_ = unfitted(self.estimator).fit(X, np.searchsorted(self.labels, y), **weights)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        predicted, positions = self.estimator_.predict(X)[:, None], np.searchsorted(self.labels, self.classes_)
        return predicted * positions - positions**2 / 2 if self.by_class else predicted * (positions == positions[-1])

    def predict(self, X: Any) -> np.ndarray:
        distances = np.abs(self.estimator_.predict(X)[:, None] - np.searchsorted(self.labels, self.classes_))
        return self.classes_[distances.argmin(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags
