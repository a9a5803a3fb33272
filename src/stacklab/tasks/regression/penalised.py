"""Ridge, lasso and elastic net on the members, with an intercept and a penalty chosen on the stacking folds."""

import numpy as np
from pydantic import Field, NonNegativeFloat
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, WeightedSum, choose_on_folds
from stacklab.stacking.meta_learners.least_squares import rejoin_signs, with_both_signs

_GRID_SIZE = 16


class Penalised(MetaLearner):
    """Minimises mse / 2 + alpha * (l1_ratio * |w| + (1 - l1_ratio) * w² / 2), as scikit-learn's ElasticNet does."""

    l1_ratio: float = Field(default=0.5, ge=0, le=1)
    positive: bool = False
    alpha: NonNegativeFloat | None = None

    def fit(self, matrix: Matrix) -> WeightedSum:
        # Features that pass through get the target's spread, so that the penalty treats them as it does members.
        spread = float(np.sqrt(matrix.weight @ (matrix.rows.y - matrix.weight @ matrix.rows.y) ** 2)) or 1.0
        alphas = spread**2 * np.logspace(0, -5, _GRID_SIZE) if self.alpha is None else np.array([self.alpha])
        best = choose_on_folds(matrix, list(alphas), lambda part: self._path(part, alphas, spread))
        return self._path(matrix, alphas[[best]], spread)[0]

    def _path(self, matrix: Matrix, alphas: np.ndarray, spread: float) -> list[WeightedSum]:
        members, weight = matrix.Z.shape[1], matrix.weight
        columns = np.hstack([matrix.Z[:, :, 0], matrix.rows.X])
        units = np.r_[np.ones(members), np.full(matrix.rows.X.shape[1], spread)]
        centre, mean = weight @ columns, weight @ matrix.rows.y
        design = (columns - centre) * units / spread
        gram, moment = design.T @ (design * weight[:, None]), design.T @ (weight * (matrix.rows.y - mean)) / spread
        path = [self._solve(gram, moment, alpha / spread**2, members) * units for alpha in alphas]
        return [WeightedSum(coefficients, float(mean - centre @ coefficients)) for coefficients in path]

    def _solve(self, gram: np.ndarray, moment: np.ndarray, alpha: float, members: int) -> np.ndarray:
        """Over non-negative weights the L1 penalty is linear, so NNLS solves this exactly.

        Coordinate descent would crawl here, because members are nearly collinear.
        """
        ridge = alpha * (1 - self.l1_ratio) + 1e-10 * max(1.0, gram.diagonal().max())
        if self.l1_ratio == 0 and not self.positive:
            return np.linalg.solve(gram + ridge * np.eye(len(gram)), moment)
        constrained = members if self.positive else 0
        gram = with_both_signs(with_both_signs(gram, constrained).T, constrained)
        root = cholesky(gram + ridge * np.eye(len(gram)))
        target = solve_triangular(root, with_both_signs(moment, constrained) - alpha * self.l1_ratio, trans="T")
        return rejoin_signs(nnls(root, target, maxiter=50 * len(gram))[0], constrained)
