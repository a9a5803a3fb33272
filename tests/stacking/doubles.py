"""Small tables, and estimators that record what they are given or fail on request."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin


def numbers(n=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    return X, 2 * X[:, 0] + np.sin(2 * X[:, 1]) + 0.3 * rng.normal(size=n) + 5


def labels(classes=2, n=90, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 4))
    names = np.array(["oak", "ash", "yew", "elm"])
    return X, names[(1.5 * X[:, :classes] + rng.gumbel(size=(n, classes))).argmax(axis=1)]


def with_text_and_gaps(X, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(X, columns=["a", "b", "c", "d"], index=np.arange(len(X))[::-1] + 1000)
    table["town"] = rng.choice(["Ely", "Rye", "Wem"], len(X))
    table["floor"] = pd.Categorical(rng.choice([1, 2, 3], len(X)))
    table["rooms"] = pd.array(rng.integers(1, 5, len(X)), dtype="Int64")
    table.iloc[::7, [2, 4, 6]] = None
    return table


def numbered(n):
    """Rows whose only feature is their own position, so that a Spy can tell which it has."""
    return np.arange(n, dtype=float)[:, None], np.random.default_rng(0).normal(size=n)


@dataclass
class Fit:
    rows: np.ndarray
    weight: np.ndarray | None
    predicted: np.ndarray


class Spy(RegressorMixin, BaseEstimator):
    fits: ClassVar[list[Fit]] = []

    def __init__(self, shift=0.0):
        self.shift = shift

    def fit(self, X, y, sample_weight=None):
        self.fit_ = Fit(np.asarray(X)[:, -1].astype(int), sample_weight, np.empty(0, int))
        self.mean_ = np.average(y, weights=sample_weight)
        Spy.fits.append(self.fit_)
        return self

    def predict(self, X):
        self.fit_.predicted = np.r_[self.fit_.predicted, np.asarray(X)[:, -1].astype(int)]
        return np.full(len(X), self.mean_ + self.shift)


class Column(RegressorMixin, BaseEstimator):
    """Predicts one of its features, which makes any matrix the out-of-fold matrix."""

    def __init__(self, position=0):
        self.position = position

    def fit(self, X, y, sample_weight=None):
        return self

    def predict(self, X):
        return np.asarray(X)[:, self.position]


class Fragile(RegressorMixin, BaseEstimator):
    """Raises, or predicts NaN, when it is fitted without row 0."""

    def __init__(self, how="raise"):
        self.how = how

    def fit(self, X, y):
        self.value_ = 1.0 if 0 in X[:, -1] else np.nan
        if self.how == "raise" and np.isnan(self.value_):
            raise RuntimeError("row 0 is missing")
        return self

    def predict(self, X):
        return np.full(len(X), self.value_)


class OnlyLabels(ClassifierMixin, BaseEstimator):
    """Has neither probabilities nor decision values."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[(X[:, 0] > 0).astype(int)]
