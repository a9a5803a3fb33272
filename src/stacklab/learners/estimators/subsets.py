"""Best-subset regression."""

from functools import cache
from itertools import combinations
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public


@public
class BestSubsets(BaseEstimator):
    """Least squares on the best subset of each size, found by trying them all. `predict` gives a column per size."""

    fit_cost = Cost(0.05, 0.001)

    MANY_MEMBERS = True
    MOST_COLUMNS = 20

    def __init__(self, max_size: int | None = None) -> None:
        self.max_size = max_size

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        columns = X.shape[1]
        if columns > self.MOST_COLUMNS:
            raise ValueError(f"It can search at most {self.MOST_COLUMNS} features, and there are {columns}.")
        weight = np.ones(len(y)) if sample_weight is None else sample_weight
        centre, mean = np.average(X, axis=0, weights=weight), np.average(y, weights=weight)
        centred = (X - centre) * np.sqrt(weight)[:, None]
        scale = np.where(np.ptp(X, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
        unit = centred / scale
        # The tiny ridge lets subsets of collinear columns be solved.
        gram, moment = unit.T @ unit + 1e-13 * np.eye(columns), unit.T @ ((y - mean) * np.sqrt(weight))
        sizes = range(1, min(columns, self.max_size or columns) + 1)
        self.coef_ = np.array([_best_of_size(gram, moment, size) for size in sizes]) / scale
        self.intercept_ = mean - self.coef_ @ centre
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X @ self.coef_.T + self.intercept_


def _best_of_size(gram: np.ndarray, moment: np.ndarray, size: int) -> np.ndarray:
    subsets = _subsets(len(moment), size)
    solutions = np.linalg.solve(gram[subsets[:, :, None], subsets[:, None, :]], moment[subsets, None])[:, :, 0]
    best = (solutions * moment[subsets]).sum(axis=1).argmax()
    coefficients = np.zeros(len(moment))
    coefficients[subsets[best]] = solutions[best]
    return coefficients


@cache
def _subsets(columns: int, size: int) -> np.ndarray:
    return np.array(list(combinations(range(columns), size)), dtype=np.int8)
