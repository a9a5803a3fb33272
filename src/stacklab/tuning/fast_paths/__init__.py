"""A fast path shares work between the trials of a study. Each file has one, for some classes of estimator.

A file's `evaluator(problem)` returns None where the study has rows or parameters that the fast path does not cover.
"""

from importlib import import_module

from stacklab.learners.evaluation import Evaluator, TuningProblem
from stacklab.preprocessing.step import Output

# The files are named, and not imported, so that a worker loads only the libraries that it needs.
_FILE_BY_CLASS = {
    "Ridge": "ridge",
    "SVR": "svm",
    "SVC": "svm",
    "KNeighborsRegressor": "neighbours",
    "KNeighborsClassifier": "neighbours",
    "RandomForestRegressor": "forest",
    "RandomForestClassifier": "forest",
    "ExtraTreesRegressor": "forest",
    "ExtraTreesClassifier": "forest",
    "XGBRegressor": "boosting",
    "XGBClassifier": "boosting",
}


def evaluator_for(problem: TuningProblem) -> Evaluator:
    """The fast path of the learner's estimator if it covers this study, and otherwise the plain path."""
    learner = problem.learner
    file = _FILE_BY_CLASS.get(type(learner.sample).__name__)
    is_allowed = learner.search.fast_path and learner.estimator.adapter_class is None  # It would bypass that adapter.
    is_allowed &= not any(dimension.when for dimension in learner.space.values())
    if file and is_allowed and learner.preprocessing.output is Output.ARRAY:
        return import_module(f"{__name__}.{file}").evaluator(problem) or Evaluator(problem)
    return Evaluator(problem)
