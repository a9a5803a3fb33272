"""The meta-learners for numbers."""

from typing import ClassVar

import numpy as np
from scipy.optimize import nnls

from stacklab.core.task import Task
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, WeightedSum
from stacklab.stacking.meta_learners.convex import Convex
from stacklab.stacking.meta_learners.least_squares import SuperLearner, least_on_simplex, solve_non_negative
from stacklab.stacking.meta_learners.pool import Pool
from stacklab.tasks.regression.penalised import Penalised


def methods(task: Task) -> dict[str, type[MetaLearner]]:
    return {
        "ols": OrdinaryLeastSquares,
        "nnls": NonNegativeLeastSquares,
        "super_learner": SuperLearner,
        "simplex": Simplex,
        "penalised": Penalised,
        "pool": NumberPool,
    }


class OrdinaryLeastSquares(MetaLearner):
    quick: ClassVar = True

    intercept: bool = False

    def fit(self, matrix: Matrix) -> WeightedSum:
        columns, y, weight = np.hstack([matrix.Z[:, :, 0], matrix.rows.X]), matrix.rows.y, matrix.weight
        centre, mean = (weight @ columns, weight @ y) if self.intercept else (np.zeros(columns.shape[1]), 0.0)
        coefficients = self._solve(columns - centre, y - mean, weight, matrix.Z.shape[1])
        return WeightedSum(coefficients, float(mean - centre @ coefficients) if self.intercept else None)

    def _solve(self, columns: np.ndarray, y: np.ndarray, weight: np.ndarray, members: int) -> np.ndarray:
        root = np.sqrt(weight)
        # Members that differ by rounding alone count as one; else their weights would be huge and opposite.
        return np.linalg.lstsq(columns * root[:, None], y * root, rcond=1e-11)[0]


class NonNegativeLeastSquares(OrdinaryLeastSquares):
    def _solve(self, columns: np.ndarray, y: np.ndarray, weight: np.ndarray, members: int) -> np.ndarray:
        return solve_non_negative(columns, y, weight, members)


class Simplex(Convex):
    """The weights with the least squared error."""

    def fit(self, matrix: Matrix) -> WeightedSum:
        return least_on_simplex((matrix.Z[:, :, 0] - matrix.rows.y[:, None]) * np.sqrt(matrix.weight)[:, None])


class NumberPool(Pool):
    def fit(self, matrix: Matrix) -> WeightedSum:
        """The likelihood is a normal one, with the best member's error as its standard deviation."""
        Z, y, weight = matrix.Z[:, :, 0], matrix.rows.y, matrix.weight
        members, centre, mean, squares = Z.shape[1], weight @ Z, weight @ y, (Z - y[:, None]) ** 2
        root, pull = np.sqrt(weight), np.sqrt(2 * self.penalty(matrix) * (weight @ squares).min())
        system = np.vstack([(Z - centre) * root[:, None], pull * np.eye(members)])
        wanted = np.r_[(y - mean) * root, pull * self.shares_of(squares, matrix)]
        coefficients = nnls(system, wanted, maxiter=50 * members)[0]
        return WeightedSum(coefficients, float(mean - centre @ coefficients))
