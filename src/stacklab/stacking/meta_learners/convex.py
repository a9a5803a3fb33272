"""Meta-learners whose weights are at least 0 and sum to 1, so that they serve every task."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt

from stacklab.core.metrics import squared_errors
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, WeightedSum

NextLosses = Callable[[np.ndarray], np.ndarray]
"""Given how often each member has been picked, it returns for each member the loss after picking it once more."""


class Convex(MetaLearner):
    """Its weights are shares of the members, so it has no use for features."""

    passthrough: ClassVar = None


class SelectBest(Convex):
    """The member with the least loss out of fold."""

    quick: ClassVar = True

    def fit(self, matrix: Matrix) -> WeightedSum:
        return WeightedSum(np.eye(1, len(matrix.members), int(_losses(matrix).argmin()))[0])


class Average(Convex):
    """The mean of the learners. Each is represented by its best member, so one with many members counts once."""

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
        losses_after = self.next_losses(matrix)
        counts = np.zeros(len(matrix.members))
        steps = []
        for _ in range(self.steps):
            candidates = losses_after(counts)
            counts[candidates.argmin()] += 1
            steps.append((candidates.min(), counts / counts.sum()))
        return WeightedSum(min(steps, key=lambda step: step[0])[1])

    def next_losses(self, matrix: Matrix) -> NextLosses:
        """A task may know a shortcut for its own metric."""
        return _next_squared_errors(matrix) if matrix.metric.row_loss is squared_errors else _next_losses(matrix)


def _losses(matrix: Matrix) -> np.ndarray:
    return matrix.metric.loss(matrix.rows, matrix.Z.swapaxes(0, 1))


def _next_losses(matrix: Matrix) -> NextLosses:
    members = np.ascontiguousarray(matrix.Z.swapaxes(0, 1))
    return lambda counts: matrix.metric.loss(matrix.rows, (picked(counts, members) + members) / (counts.sum() + 1))


def _next_squared_errors(matrix: Matrix) -> NextLosses:
    """It needs only the residuals' inner products, so a step does not go through the rows."""
    residuals = (matrix.Z.swapaxes(0, 1) - matrix.rows.targets) * np.sqrt(matrix.weight)[:, None]
    residuals = residuals.reshape(len(residuals), -1)
    products = residuals @ residuals.T

    def losses(counts: np.ndarray) -> np.ndarray:
        with_picked = products @ counts
        return (counts @ with_picked + 2 * with_picked + products.diagonal()) / (counts.sum() + 1) ** 2

    return losses


def picked(counts: np.ndarray, members: np.ndarray) -> np.ndarray:
    """The sum of the members, each as often as it was picked."""
    return np.tensordot(counts[counts > 0], members[counts > 0], axes=1)
