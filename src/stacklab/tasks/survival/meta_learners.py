"""Weights that are at least 0 and sum to 1, with the least Brier score over all horizons."""

import numpy as np

from stacklab.core.task import Task
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, WeightedSum
from stacklab.stacking.meta_learners.convex import Convex
from stacklab.stacking.meta_learners.least_squares import least_on_simplex
from stacklab.stacking.meta_learners.pool import Pool
from stacklab.tasks.survival.metrics import brier_losses


def methods(task: Task) -> dict[str, type[MetaLearner]]:
    return {"simplex": RiskSimplex, "pool": RiskPool}


class RiskSimplex(Convex):
    def fit(self, matrix: Matrix) -> WeightedSum:
        return least_on_simplex(_residuals(matrix))


class RiskPool(Pool):
    def fit(self, matrix: Matrix) -> WeightedSum:
        """The likelihood is a normal one, with the best member's Brier score as its variance."""
        losses = brier_losses(matrix.rows, matrix.Z.swapaxes(0, 1)).T
        pull = np.sqrt(2 * self.penalty(matrix) * (matrix.weight @ losses).min())
        from_shares = np.eye(losses.shape[1]) - self.shares_of(losses, matrix)[:, None]
        return least_on_simplex(np.vstack([_residuals(matrix), pull * from_shares]))


def _residuals(matrix: Matrix) -> np.ndarray:
    """A column for each member, whose sum of squares is its Brier score."""
    rows = matrix.rows
    roots = np.sqrt(rows.target_weights * matrix.weight[:, None] / rows.task.width)
    return ((matrix.Z.swapaxes(0, 1) - rows.targets) * roots).reshape(len(matrix.members), -1).T
