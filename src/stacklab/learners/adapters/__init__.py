"""Fast paths: evaluators that share work between the trials of one kind of estimator."""

import pkgutil

from stacklab.learners.evaluation import Evaluator, TuningProblem

# By name, so that a worker imports only the libraries that it needs.
FAST_PATHS = {
    "boosting": "xgboost:BoostingEvaluator",
    "forest": "forest:ForestEvaluator",
    "neighbours": "neighbours:NeighboursEvaluator",
    "ridge": "ridge:RidgeEvaluator",
    "svm": "svm:SvmEvaluator",
}


def evaluator_for(problem: TuningProblem) -> Evaluator:
    """The learner's fast path if it covers these rows and parameters, else the plain one."""
    if problem.learner.fast_path is not None and problem.learner.preprocess != "none":
        fast = pkgutil.resolve_name(f"{__name__}.{FAST_PATHS[problem.learner.fast_path]}")
        if fast.applies_to(problem):
            return fast(problem)
    return Evaluator(problem)
