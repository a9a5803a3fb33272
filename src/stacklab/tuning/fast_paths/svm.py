"""RBF support vector machines: the distances are shared by all trials, which need not be solved to the last digit."""

from functools import cache

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC, SVR
from sklearn.utils import assert_all_finite

from stacklab.learners.estimators.kernels import squared_distances
from stacklab.learners.evaluation import Evaluator, PreparedFold, TuningProblem
from stacklab.learners.space import Params

_MOST_DISTANCES = 50_000_000
_ROUGH_TOLERANCE = 0.2
"""On a standardized target it moves a trial's loss by a few hundredths, and saves most of the time."""


def evaluator(problem: TuningProblem) -> Evaluator | None:
    learner, queries = problem.learner, len(problem.rows) + (0 if problem.test is None else len(problem.test))
    covered = (
        learner.is_plain(SVR, SVC, but={"C", "gamma", "epsilon"})
        and all(isinstance(gamma, int | float) and gamma > 0 for gamma in learner.extremes("gamma"))
        and sum(len(fit) for fit, _ in problem.folds) * queries <= _MOST_DISTANCES
        and not problem.has_constant_fold
    )
    return SvmEvaluator(problem) if covered else None


class SvmEvaluator(Evaluator):
    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem)
        self._distances = cache(_distances)

    def predict(self, fold: PreparedFold, params: Params) -> np.ndarray:
        is_standardized = self.learner.preprocessing.target_scale != "as_is"
        rough = {"tol": _ROUGH_TOLERANCE} if is_standardized and not self.problem.exact else {}
        machine = self.learner.estimator.build(params | rough | {"kernel": "precomputed"})
        among_fit, from_query = (np.exp(-machine.gamma * distances) for distances in self._distances(fold))
        rows, target = fold.fit.rows, fold.fit.target
        with config_context(assume_finite=True):  # The distances were checked.
            return target.output(machine.fit(among_fit, target.encode(rows.y), rows.weight), from_query)


def _distances(fold: PreparedFold) -> tuple[np.ndarray, np.ndarray]:
    X = fold.fit.rows.X
    assert_all_finite(X)
    assert_all_finite(fold.query)
    return squared_distances(X, X), squared_distances(fold.query, X)
