"""A research harness for model stacking."""

from importlib import import_module
from typing import Any

from stacklab.storage.migrations.old_classes import find_old_classes

find_old_classes()

# Loaded on first use, so that the command's help needs no scikit-learn and the estimators no MLflow.
_HOMES = {
    "StackClassifier": "stacklab.sklearn_api.stacks",
    "StackRegressor": "stacklab.sklearn_api.stacks",
    "TunedEstimator": "stacklab.sklearn_api.tuned",
    "FittedMember": "stacklab.sklearn_api.fitted_members",
    "Adapter": "stacklab.learners.adapters.base",
    "FitContext": "stacklab.learners.adapters.base",
    "Cost": "stacklab.learners.cost",
    "Step": "stacklab.preprocessing.step",
    "run": "stacklab.commands.from_python",
    "StacklabError": "stacklab.core.errors",
    "StacklabWarning": "stacklab.core.errors",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'stacklab' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
