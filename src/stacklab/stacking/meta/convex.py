"""Meta-learners whose weights are at least 0 and sum to 1, so that they blend probabilities too."""

from typing import ClassVar

import numpy as np
from pydantic import PositiveInt
from scipy.optimize import minimize, nnls

from stacklab.metrics import SMALLEST_PROBABILITY
from stacklab.stacking.meta.base import Matrix, MetaLearner, WeightedSum


class Convex(MetaLearner):
    passthrough: ClassVar = None


class SelectBest(Convex):
    quick: ClassVar = True

    def fit(self, matrix: Matrix) -> WeightedSum:
        return WeightedSum(np.eye(1, len(matrix.members), _losses(matrix).argmin())[0])


class Average(Convex):
    """Of the learners, each by its best member, so that one with many members counts once."""

    quick: ClassVar = True

    def fit(self, matrix: Matrix) -> WeightedSum:
        losses, learners = _losses(matrix), np.array(matrix.learners)
        weights = np.zeros(len(losses))
        weights[[np.where(learners == learner, losses, np.inf).argmin() for learner in set(matrix.learners)]] = 1
        return WeightedSum(weights / weights.sum())


class Greedy(Convex):
    """Forward selection with replacement, cut at its best step (Caruana et al. 2004)."""

    steps: PositiveInt = 100

    def fit(self, matrix: Matrix) -> WeightedSum:
        members = np.ascontiguousarray(matrix.Z.swapaxes(0, 1))
        total = np.zeros_like(members[0])
        picks, losses = [], []
        for step in range(1, self.steps + 1):
            candidates = matrix.metric.loss(matrix.rows, (total + members) / step)
            picks.append(int(candidates.argmin()))
            losses.append(candidates[picks[-1]])
            total += members[picks[-1]]
        counts = np.bincount(picks[: np.argmin(losses) + 1], minlength=len(members))
        return WeightedSum(counts / counts.sum())


class Simplex(Convex):
    def fit(self, matrix: Matrix) -> WeightedSum:
        weights = _least_squared_error(matrix) if matrix.rows.classes is None else _least_log_loss(matrix)
        return WeightedSum(weights / weights.sum())


def _losses(matrix: Matrix) -> np.ndarray:
    return matrix.metric.loss(matrix.rows, matrix.Z.swapaxes(0, 1))


def _least_squared_error(matrix: Matrix) -> np.ndarray:
    """With residuals R, the u >= 0 that minimises |Ru|² + (sum(u) - 1)² is a multiple of the exact solution."""
    residuals = (matrix.Z[:, :, 0] - matrix.rows.y[:, None]) * np.sqrt(matrix.weight)[:, None]
    residuals /= np.linalg.norm(residuals, axis=0).min() or 1.0
    system = np.vstack([residuals, np.ones(residuals.shape[1])])
    return nnls(system, np.r_[np.zeros(len(residuals)), 1.0], maxiter=50 * system.shape[1])[0]


def _least_log_loss(matrix: Matrix) -> np.ndarray:
    """The w >= 0 that minimises log loss + sum(w) sums to 1 by itself, which leaves only bounds to keep."""
    likelihood = np.maximum(matrix.Z[np.arange(len(matrix.rows)), :, matrix.rows.y], SMALLEST_PROBABILITY)
    likelihood /= likelihood.max(axis=1, keepdims=True)
    weight, members = matrix.weight, likelihood.shape[1]
    # At the optimum a row's blend is at least its weight. Below that a straight line stands in for the logarithm,
    # whose pole would throw the line search off.
    floor = np.maximum(weight, 1e-12) / 2

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        blend = likelihood @ weights
        safe = np.maximum(blend, floor)
        return weights.sum() - weight @ (np.log(safe) + (blend - safe) / safe), 1 - (weight / safe) @ likelihood

    start, bounds = np.full(members, 1 / members), [(0, None)] * members
    options = {"ftol": 1e-15, "gtol": 1e-10, "maxls": 50}
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
