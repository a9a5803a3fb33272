"""Ridge regression: one decomposition per fold serves every penalty."""

from functools import cache

import numpy as np
from sklearn.linear_model import Ridge

from stacklab.learners.evaluation import Evaluator, PreparedFold, TuningProblem
from stacklab.learners.space import Params


def evaluator(problem: TuningProblem) -> Evaluator | None:
    covered = problem.learner.is_plain(Ridge, but={"alpha"}) and "alpha" in problem.learner.space
    return RidgeEvaluator(problem) if covered else None


class RidgeEvaluator(Evaluator):
    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem)
        self._decomposed = cache(_Decomposition)

    def predict(self, fold: PreparedFold, params: Params) -> np.ndarray:
        return fold.fit.target.decode(self._decomposed(fold).predict(params["alpha"]))


class _Decomposition:
    def __init__(self, fold: PreparedFold) -> None:
        rows = fold.fit.rows
        y, weight = fold.fit.target.encode(rows.y), rows.weight_or_ones
        centre, self.mean = np.average(rows.X, axis=0, weights=weight), np.average(y, weights=weight)
        left, values, right = np.linalg.svd((rows.X - centre) * np.sqrt(weight)[:, None], full_matrices=False)
        kept = values > values[0] * 1e-14
        self.values = values[kept]
        self.target = ((y - self.mean) * np.sqrt(weight)) @ left[:, kept]
        self.query, self.directions = fold.query - centre, right[kept]

    def predict(self, alpha: float) -> np.ndarray:
        if alpha < 0:
            raise ValueError(f"alpha must be at least 0, not {alpha}.")
        coefficients = (self.target * self.values / (self.values**2 + alpha)) @ self.directions
        return self.query @ coefficients + self.mean
