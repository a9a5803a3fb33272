"""Kernel ridge with an intercept, for numbers and classes, exact or through landmark rows (Nyström)."""

from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, eigh
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public

_BLOCK_ROWS, _FEWEST_BLOCK_ROWS, _CELLS_IN_CACHE = 2048, 256, 2**17
_ROWS_FOR_MEAN_DISTANCE = 200


def squared_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    distances = (-2 * A) @ B.T
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.maximum(distances, 0, out=distances)


def decay(distances: np.ndarray, rate: float) -> np.ndarray:
    """exp(-rate * distances), in place. The floor avoids subnormal numbers, on which processors are very slow."""
    distances *= -rate
    return np.exp(np.maximum(distances, -50, out=distances), out=distances)


class KernelModel(BaseEstimator):
    """A subclass says what the kernel and the penalty are."""

    landmarks: int | None
    random_state: int | None

    def _settle_kernel(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> float:
        """Learn what `_kernel` needs, and return the penalty. Y is centred."""
        raise NotImplementedError

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _solve(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray | None) -> Self:
        weight = np.ones(len(X)) if weight is None else weight
        self.intercept_ = np.average(Y, axis=0, weights=weight)
        penalty = self._settle_kernel(X, Y - self.intercept_, weight)
        root = np.sqrt(weight)[:, None]
        scaled = (Y - self.intercept_) * root
        if self.landmarks is None or self.landmarks >= len(X):
            self.rows_ = X
            self.dual_ = self._exact(scaled, root, penalty)
        else:
            self.rows_ = X[np.random.default_rng(self.random_state).choice(len(X), self.landmarks, replace=False)]
            self.dual_ = self._through_landmarks(X, scaled, root, penalty)
        return self

    def _exact(self, Y: np.ndarray, root: np.ndarray, penalty: float) -> np.ndarray:
        gram = self._kernel(self.rows_, self.rows_)
        gram *= root
        gram *= root.T
        gram.flat[:: len(gram) + 1] += penalty
        return root * cho_solve(cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False), Y)

    def _through_landmarks(self, X: np.ndarray, Y: np.ndarray, root: np.ndarray, penalty: float) -> np.ndarray:
        square, moment = penalty * self._kernel(self.rows_, self.rows_), np.zeros((len(self.rows_), Y.shape[1]))
        for block in _blocks(len(X)):
            features = self._kernel(X[block], self.rows_) * root[block]
            square += features.T @ features
            moment += features.T @ Y[block]
        values, vectors = eigh(square, driver="evd", check_finite=False)
        kept = values > values[-1] * 1e-13
        return vectors[:, kept] @ (vectors[:, kept].T @ moment / values[kept, None])

    def _output(self, X: np.ndarray) -> np.ndarray:
        size = max(_FEWEST_BLOCK_ROWS, _CELLS_IN_CACHE // len(self.rows_))
        blocks = [self._kernel(X[block], self.rows_) @ self.dual_ for block in _blocks(len(X), size)]
        return np.vstack(blocks) + self.intercept_


class ForNumbers(RegressorMixin, KernelModel):
    """Makes a kernel model a regressor."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        return self._solve(X, y[:, None], sample_weight)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._output(X)[:, 0]


class ForClasses(ClassifierMixin, KernelModel):
    """Regression on +1 for a row's class and -1 for the others. With two classes, only the second is fitted."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_ = np.unique(y)
        signs = np.where(y[:, None] == self.classes_, 1.0, -1.0)
        return self._solve(X, signs[:, 1:] if len(self.classes_) == 2 else signs, sample_weight)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        output = self._output(X)
        return output[:, 0] if len(self.classes_) == 2 else output

    def predict(self, X: np.ndarray) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


class _KernelRidge(KernelModel):
    """The kernel is exp(-gamma * d / mean(d)), so that one range of gamma suits any number of features."""

    fit_cost = Cost(0.01, 0.03, rows=1.3, columns=0.3, predict=0.01)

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

    def _settle_kernel(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> float:
        some = X[:: max(1, len(X) // _ROWS_FOR_MEAN_DISTANCE)]
        self.rate_ = self.gamma / (self._distances(some, some).mean() or 1.0)
        return self.alpha

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return decay(self._distances(A, B), self.rate_)

    def _distances(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        if self.kernel not in ("rbf", "laplacian"):
            raise ValueError(f"The kernel must be rbf or laplacian, not '{self.kernel}'.")
        return squared_distances(A, B) if self.kernel == "rbf" else cdist(A, B, "cityblock")


class _LeastSquaresSvm(KernelModel):
    """Approximates an RBF support vector machine on many rows. It has the same C and gamma, but a squared loss."""

    fit_cost = Cost(0.03, 0.008, columns=0.2, predict=0.004)

    def __init__(
        self, C: float = 1.0, gamma: float | str = "scale", landmarks: int = 500, random_state: int | None = None
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.landmarks = landmarks
        self.random_state = random_state

    def _settle_kernel(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> float:
        self.rate_ = 1 / (X.shape[1] * X.var() or 1.0) if isinstance(self.gamma, str) else self.gamma
        return 1 / (2 * self.C)

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return decay(squared_distances(A, B), self.rate_)


@public
class KernelRidgeRegressor(_KernelRidge, ForNumbers):
    pass


@public
class KernelRidgeClassifier(_KernelRidge, ForClasses):
    pass


@public
class LeastSquaresSvmRegressor(_LeastSquaresSvm, ForNumbers):
    pass


@public
class LeastSquaresSvmClassifier(_LeastSquaresSvm, ForClasses):
    pass


def _blocks(rows: int, size: int = _BLOCK_ROWS) -> list[slice]:
    return [slice(start, start + size) for start in range(0, rows, size)]
