"""A Gaussian process that learns a scale for every feature, by maximising the marginal likelihood.

scikit-learn's version uses all rows at once, and holds a gradient of rows × rows × features. That takes minutes, where
this takes a tenth of a second.
"""

import math

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist, squareform

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public
from stacklab.learners.estimators.kernels import ForClasses, ForNumbers, KernelModel, decay, squared_distances
from stacklab.learners.estimators.whitening import whitened, whitening

_ROWS_PER_BLOCK = 300
_MOST_BLOCKS = 4
_MOST_DIFFERENCES_PER_BLOCK = 20_000_000


class _Matern:
    """On one block of rows: the Matérn 3/2 kernel of the Euclidean distance."""

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self.typical_distance = math.sqrt(X.var(axis=0).sum())

    @staticmethod
    def between(A: np.ndarray, B: np.ndarray) -> np.ndarray:
        distances = np.sqrt(3 * squared_distances(A, B))
        return (1 + distances) * decay(distances, 1)

    def gram(self, scales: np.ndarray) -> np.ndarray:
        self._scaled = self.X * scales
        distances = np.sqrt(3 * squared_distances(self._scaled, self._scaled))
        factor, self._decayed = 1 + distances, decay(distances, 1)
        return factor * self._decayed

    def gradient(self, by_entry: np.ndarray) -> np.ndarray:
        """The gradient with respect to the log scales, given that with respect to each entry of the last `gram`."""
        pull, scaled = by_entry * self._decayed, self._scaled
        return 6 * ((scaled * (pull @ scaled)).sum(axis=0) - pull.sum(axis=1) @ scaled**2)


class _Laplacian:
    """The same for exp(-city-block distance), which follows steps along the features much as trees do."""

    def __init__(self, X: np.ndarray) -> None:
        first, second = np.triu_indices(len(X), 1)
        single = X.astype(np.float32)
        self._differences = np.abs(single[first] - single[second])
        self.typical_distance = float(self._differences.sum(dtype=float)) / max(1, len(first))

    @staticmethod
    def between(A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return decay(cdist(A, B, "cityblock"), 1)

    def gram(self, scales: np.ndarray) -> np.ndarray:
        self._scales, self._pairs = scales, decay((self._differences @ scales.astype(np.float32)).astype(float), 1)
        gram = squareform(self._pairs)
        np.fill_diagonal(gram, 1)
        return gram

    def gradient(self, by_entry: np.ndarray) -> np.ndarray:
        pull = squareform(by_entry, checks=False) * self._pairs
        return -2 * self._scales * (pull.astype(np.float32) @ self._differences)


_KERNELS: dict[str, type[_Matern] | type[_Laplacian]] = {"matern": _Matern, "laplacian": _Laplacian}


class _Likelihood:
    """The likelihood of a few blocks of rows, taken as independent, so that its cost does not grow with the data.

    Its parameters are logarithms: of the common scale, the signal, the noise, and each feature's own scale.
    """

    def __init__(self, kernel: str, blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]], spread: float) -> None:
        self._blocks = [(_KERNELS[kernel](X), Y, weight) for X, Y, weight in blocks]
        self._unit = self._blocks[0][0].typical_distance or 1.0
        self._rows = sum(len(X) for X, _, _ in blocks)
        self._spread = spread

    def unpack(self, theta: np.ndarray) -> tuple[np.ndarray, float, float]:
        return np.exp(theta[0] + theta[3:]) / self._unit, math.exp(theta[1]), math.exp(theta[2])

    def loss_and_gradient(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        scales, signal, noise = self.unpack(theta)
        loss, gradient = 0.0, np.zeros(len(theta))
        for kernel, Y, weight in self._blocks:
            gram = kernel.gram(scales)
            covariance = signal * gram
            covariance.flat[:: len(gram) + 1] += noise / weight
            block_loss, by_entry = _gaussian_loss(covariance, Y)
            loss += block_loss
            gradient[1] += signal * np.vdot(by_entry, gram)
            gradient[2] += noise * by_entry.diagonal() @ (1 / weight)
            gradient[3:] += signal * kernel.gradient(by_entry)
        gradient[0] = gradient[3:].sum()
        # The prior keeps the features' scales together, unless the data clearly say otherwise.
        loss += theta[3:] @ theta[3:] / (2 * self._spread**2)
        gradient[3:] += theta[3:] / self._spread**2
        # On this scale the optimiser's first step is of about the right length.
        return 10 * loss / self._rows, 10 * gradient / self._rows


def _gaussian_loss(covariance: np.ndarray, Y: np.ndarray) -> tuple[float, np.ndarray]:
    """The negative log density of Y's columns, and its derivative by each entry of the covariance."""
    factor, failed = lapack.dpotrf(covariance.T, lower=True, overwrite_a=True)
    if failed:
        return math.inf, np.zeros_like(covariance)
    dual = lapack.dpotrs(factor, Y, lower=True)[0]
    loss = np.vdot(dual, Y) / 2 + Y.shape[1] * np.log(factor.diagonal()).sum()
    lower_half = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower_half + lower_half.T
    inverse.flat[:: len(inverse) + 1] /= 2
    return loss, (Y.shape[1] * inverse - dual @ dual.T) / 2


class _GaussianProcess(KernelModel):
    """`spread` is the prior's standard deviation of the features' log scales. For `whiten`, see `whitening`."""

    fit_cost = Cost(0.02, 0.22, rows=0.7, columns=0.3, predict=0.02)

    def __init__(
        self,
        kernel: str = "matern",
        spread: float = 1.0,
        whiten: float | None = None,
        max_iter: int = 20,
        landmarks: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.spread = spread
        self.whiten = whiten
        self.max_iter = max_iter
        self.landmarks = landmarks
        self.random_state = random_state

    def _settle_kernel(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray) -> float:
        if self.kernel not in _KERNELS:
            raise ValueError(f"The kernel must be matern or laplacian, not '{self.kernel}'.")
        self.whitening_ = whitening(X, self.whiten)
        X, Y, mean_weight = whitened(X, self.whitening_), Y / (Y.std() or 1.0), weight[weight > 0].mean()
        blocks = [(X[block], Y[block], weight[block] / mean_weight) for block in self._blocks(weight, X.shape[1])]
        likelihood = _Likelihood(self.kernel, blocks, self.spread)
        theta = minimize(
            likelihood.loss_and_gradient,
            np.r_[-0.7, 0.5, -2.0, np.zeros(X.shape[1])],
            jac=True,
            method="L-BFGS-B",
            bounds=[(-6, 4), (-4, 8), (-10, 1), *[(-5, 5)] * X.shape[1]],
            options={"maxfun": self.max_iter, "maxiter": self.max_iter, "ftol": 1e-4},
        ).x
        self.scales_, signal, noise = likelihood.unpack(theta)
        return noise / signal * mean_weight

    def _blocks(self, weight: np.ndarray, features: int) -> list[np.ndarray]:
        rows = np.random.default_rng(self.random_state).permutation(np.flatnonzero(weight > 0))
        size = min(_ROWS_PER_BLOCK, math.isqrt(2 * _MOST_DIFFERENCES_PER_BLOCK // features))
        return np.array_split(rows, math.ceil(len(rows) / size))[:_MOST_BLOCKS]

    def _kernel(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return _KERNELS[self.kernel].between(*(whitened(X, self.whitening_) * self.scales_ for X in (A, B)))


@public
class GaussianProcessRegressor(_GaussianProcess, ForNumbers):
    pass


@public
class GaussianProcessClassifier(_GaussianProcess, ForClasses):
    pass
