"""Non-negative least squares on the members, which several tasks use."""

from typing import ClassVar

import numpy as np
from scipy.optimize import nnls

from stacklab.core.errors import warn
from stacklab.stacking.meta_learners.base import NO_WEIGHT, Matrix, MetaLearner, WeightedSum


class SuperLearner(MetaLearner):
    """Non-negative least squares, rescaled to sum to 1. For two classes, it fits the positive one's probabilities."""

    passthrough: ClassVar = None
    quick: ClassVar = True

    def fit(self, matrix: Matrix) -> WeightedSum:
        column = matrix.rows.task.positive_column or 0
        Z, y = matrix.Z[:, :, column], matrix.rows.targets[:, column]
        weights = solve_non_negative(Z, y, matrix.weight, Z.shape[1])
        if not weights.any():
            warn(f"{NO_WEIGHT} They get equal shares instead.")
            weights = np.ones(len(weights))
        return WeightedSum(weights / weights.sum())


def solve_non_negative(columns: np.ndarray, y: np.ndarray, weight: np.ndarray, members: int) -> np.ndarray:
    """Weighted least squares in which the first `members` coefficients are at least 0 and the rest are free."""
    root = np.sqrt(weight)
    both_signs = with_both_signs(columns, members) * root[:, None]
    return rejoin_signs(nnls(both_signs, y * root, maxiter=50 * both_signs.shape[1])[0], members)


def with_both_signs(columns: np.ndarray, members: int) -> np.ndarray:
    """Each feature again with its sign turned, so that a non-negative solver can give it any coefficient."""
    return np.hstack([columns, -columns[..., members:]])


def rejoin_signs(coefficients: np.ndarray, members: int) -> np.ndarray:
    """Undoes `with_both_signs` on the coefficients."""
    positive, negative = np.split(coefficients[members:], 2)
    return np.concatenate([coefficients[:members], positive - negative])


def least_on_simplex(residuals: np.ndarray) -> WeightedSum:
    """The weights that are at least 0, sum to 1, and give the members' residuals R the least sum of squares.

    The u >= 0 that minimises |Ru|² + (sum(u) - 1)² is a multiple of them.
    """
    system = np.vstack([residuals / (np.linalg.norm(residuals, axis=0).min() or 1.0), np.ones(residuals.shape[1])])
    weights = nnls(system, np.r_[np.zeros(len(residuals)), 1.0], maxiter=50 * system.shape[1])[0]
    return WeightedSum(weights / weights.sum())
