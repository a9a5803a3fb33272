"""Kernel ridge with an intercept, for numbers and classes, exact or through landmark rows (Nyström)."""

from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

_BLOCK_ROWS = 4096


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    distances = (-2 * A) @ B.T
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.maximum(distances, 0, out=distances)


def _distances(A: np.ndarray, B: np.ndarray, kernel: str) -> np.ndarray:
    if kernel == "laplacian":
        return cdist(A, B, "cityblock")
    if kernel == "rbf":
        return squared_distances(A, B)
    raise ValueError(f"The kernel must be rbf or laplacian, not '{kernel}'.")


class _KernelRidge(BaseEstimator):
    """The kernel is exp(-gamma * d / mean(d)), so that one range of gamma suits any number of features."""

    def __init__(
        self,
        alpha: float = 0.1,
        gamma: float = 0.5,
        kernel: str = "rbf",
        landmarks: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.gamma = gamma
        self.kernel = kernel
        self.landmarks = landmarks
        self.random_state = random_state

    def _solve(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray | None) -> Self:
        weight = np.ones(len(X)) if weight is None else weight
        is_exact = self.landmarks is None or self.landmarks >= len(X)
        rng = np.random.default_rng(self.random_state)
        self.rows_ = X if is_exact else X[rng.choice(len(X), self.landmarks, replace=False)]
        distances = _distances(self.rows_, self.rows_, self.kernel)
        self.rate_ = self._rate(distances)
        self.intercept_ = np.average(Y, axis=0, weights=weight)
        gram = np.exp(-self.rate_ * distances, out=distances)
        root = np.sqrt(weight)[:, None]
        scaled = (Y - self.intercept_) * root
        self.dual_ = self._exact(gram, scaled, root) if is_exact else self._through_landmarks(gram, X, scaled, root)
        return self

    def _rate(self, distances: np.ndarray) -> float:
        return self.gamma / (distances.mean() or 1.0)

    def _exact(self, gram: np.ndarray, Y: np.ndarray, root: np.ndarray) -> np.ndarray:
        gram *= root
        gram *= root.T
        gram.flat[:: len(gram) + 1] += self.alpha
        return root * cho_solve(cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False), Y)

    def _through_landmarks(self, gram: np.ndarray, X: np.ndarray, Y: np.ndarray, root: np.ndarray) -> np.ndarray:
        square, moment = self.alpha * gram, np.zeros((len(gram), Y.shape[1]))
        for block in _blocks(len(X)):
            features = self._kernel(X[block]) * root[block]
            square += features.T @ features
            moment += features.T @ Y[block]
        values, vectors = eigh(square, check_finite=False)
        kept = values > values[-1] * 1e-13
        return vectors[:, kept] @ (vectors[:, kept].T @ moment / values[kept, None])

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        return np.exp(-self.rate_ * _distances(X, self.rows_, self.kernel))

    def _output(self, X: np.ndarray) -> np.ndarray:
        return np.vstack([self._kernel(X[block]) @ self.dual_ for block in _blocks(len(X))]) + self.intercept_


class _ForNumbers(RegressorMixin, _KernelRidge):
    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        return self._solve(X, y[:, None], sample_weight)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._output(X)[:, 0]


class _ForClasses(ClassifierMixin, _KernelRidge):
    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_ = np.unique(y)
        return self._solve(X, np.where(y[:, None] == self.classes_, 1.0, -1.0), sample_weight)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        output = self._output(X)
        return output[:, 1] if len(self.classes_) == 2 else output

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self._output(X).argmax(axis=1)]


class _LeastSquaresSvm(_KernelRidge):
    """What stands in for an RBF support vector machine on many rows: squared loss, with the same C and gamma."""

    def __init__(
        self, C: float = 1.0, gamma: float | str = "scale", landmarks: int = 500, random_state: int | None = None
    ) -> None:
        self.C = C
        self.gamma = gamma  # type: ignore[assignment]
        self.landmarks = landmarks
        self.random_state = random_state

    def _solve(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray | None) -> Self:
        self.alpha, self.kernel = 1 / (2 * self.C), "rbf"
        return super()._solve(X, Y, weight)

    def _rate(self, distances: np.ndarray) -> float:
        return 2 / (distances.mean() or 1.0) if isinstance(self.gamma, str) else self.gamma


class KernelRidgeRegressor(_ForNumbers):
    pass


class KernelRidgeClassifier(_ForClasses):
    pass


class LeastSquaresSvmRegressor(_LeastSquaresSvm, _ForNumbers):
    pass


class LeastSquaresSvmClassifier(_LeastSquaresSvm, _ForClasses):
    pass


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]
