"""Meta-learners whose weights are at least 0 and sum to 1, so that they blend probabilities too."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from pydantic import PositiveInt
from scipy.optimize import minimize, nnls

from stacklab.core.classification import SMALLEST_PROBABILITY, log_losses
from stacklab.core.known_tasks import TASKS
from stacklab.core.metrics import Score, squared_errors
from stacklab.stacking.meta.base import Matrix, MetaLearner, WeightedSum

NextLosses = Callable[[np.ndarray], np.ndarray]
"""From how often each member has been picked, to what ranks the blends that one more pick of each would give."""


class Convex(MetaLearner):
    """Its weights are shares of the members, so it has no use for features."""

    tasks: ClassVar[tuple[str, ...]] = tuple(TASKS)
    passthrough: ClassVar = None


class SelectBest(Convex):
    """The member with the least loss out of fold."""

    quick: ClassVar = True

    def fit(self, matrix: Matrix) -> WeightedSum:
        return WeightedSum(np.eye(1, len(matrix.members), int(_losses(matrix).argmin()))[0])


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
        losses_after = _SHORTCUTS.get(matrix.metric.row_loss, _next_losses)(matrix)
        counts = np.zeros(len(matrix.members))
        steps = []
        for _ in range(self.steps):
            candidates = losses_after(counts)
            counts[candidates.argmin()] += 1
            steps.append((candidates.min(), counts / counts.sum()))
        return WeightedSum(min(steps, key=lambda step: step[0])[1])


class Simplex(Convex):
    """The weights with the least squared error."""

    tasks: ClassVar = ("regression",)

    def fit(self, matrix: Matrix) -> WeightedSum:
        weights = _least_squared_error(matrix)
        return WeightedSum(weights / weights.sum())


class ClassSimplex(Convex):
    """The weights with the least log loss."""

    tasks: ClassVar = ("classification",)

    def fit(self, matrix: Matrix) -> WeightedSum:
        weights = _least_log_loss(matrix)
        return WeightedSum(weights / weights.sum())


def _losses(matrix: Matrix) -> np.ndarray:
    return matrix.metric.loss(matrix.rows, matrix.Z.swapaxes(0, 1))


def _next_losses(matrix: Matrix) -> NextLosses:
    members = np.ascontiguousarray(matrix.Z.swapaxes(0, 1))
    return lambda counts: matrix.metric.loss(matrix.rows, (_picked(counts, members) + members) / (counts.sum() + 1))


def _next_squared_errors(matrix: Matrix) -> NextLosses:
    """The residuals' inner products are all that it takes, so a step does not go through the rows."""
    residuals = (matrix.Z.swapaxes(0, 1) - matrix.rows.targets) * np.sqrt(matrix.weight)[:, None]
    residuals = residuals.reshape(len(residuals), -1)
    products = residuals @ residuals.T

    def losses(counts: np.ndarray) -> np.ndarray:
        with_picked = products @ counts
        return (counts @ with_picked + 2 * with_picked + products.diagonal()) / (counts.sum() + 1) ** 2

    return losses


def _next_log_losses(matrix: Matrix) -> NextLosses:
    likelihood, weight = np.ascontiguousarray(_likelihood(matrix).T), matrix.weight
    blends = np.empty_like(likelihood)  # Allocating it at every step would take longer than the logarithms.

    def losses(counts: np.ndarray) -> np.ndarray:
        np.add(_picked(counts, likelihood), likelihood, out=blends)
        return np.log(counts.sum() + 1) - np.log(blends, out=blends) @ weight

    return losses


_SHORTCUTS: dict[Score | None, Any] = {squared_errors: _next_squared_errors, log_losses: _next_log_losses}


def _picked(counts: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The sum of the members, each as often as it was picked."""
    return np.tensordot(counts[counts > 0], members[counts > 0], axes=1)


def _likelihood(matrix: Matrix) -> np.ndarray:
    """Each member's probability of each row's true class, of shape (rows, members)."""
    return np.maximum(matrix.Z[np.arange(len(matrix.rows)), :, matrix.rows.y], SMALLEST_PROBABILITY)


def _least_squared_error(matrix: Matrix) -> np.ndarray:
    """With residuals R, the u >= 0 that minimises |Ru|² + (sum(u) - 1)² is a multiple of the exact solution."""
    residuals = (matrix.Z[:, :, 0] - matrix.rows.y[:, None]) * np.sqrt(matrix.weight)[:, None]
    residuals /= np.linalg.norm(residuals, axis=0).min() or 1.0
    system = np.vstack([residuals, np.ones(residuals.shape[1])])
    return nnls(system, np.r_[np.zeros(len(residuals)), 1.0], maxiter=50 * system.shape[1])[0]


def _least_log_loss(matrix: Matrix) -> np.ndarray:
    """The w >= 0 that minimises log loss + sum(w) sums to 1 by itself, which leaves only bounds to keep."""
    likelihood = _likelihood(matrix)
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
