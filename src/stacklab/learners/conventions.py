"""Uses scikit-learn's conventions to seed any estimator, and to find out what it takes."""

import inspect
from functools import cache
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, get_tags


def seeded(estimator: Any, seed: int) -> Any:
    """Give a seed to every part of the estimator whose user set none."""
    return set_where_unset(estimator, "random_state", seed)


def set_where_unset(estimator: Any, parameter: str, value: Any) -> Any:
    """Set it in the estimator and all its parts, wherever it is None."""
    if hasattr(estimator, "get_params"):
        params = estimator.get_params()
        if unset := [name for name in params if name.rpartition("__")[2] == parameter and params[name] is None]:
            estimator.set_params(**dict.fromkeys(unset, value))
    elif getattr(estimator, parameter, 0) is None:
        setattr(estimator, parameter, value)
    return estimator


def input_tags(estimator: Any) -> InputTags:
    """The estimator's tags for its input, or the default tags if it has none."""
    return get_tags(estimator).input_tags if isinstance(estimator, BaseEstimator) else InputTags()


def fit_keyword(estimator: Any, name: str) -> str | None:
    """The keyword of `estimator.fit` that carries `name`, or None if it takes none."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        keyword = fit_keyword(last, name)
        return keyword and f"{step}__{keyword}"
    parameters = _fit_parameters(estimator.__class__)
    if name in parameters:
        return name
    return _forwarded_keyword(estimator, name) if inspect.Parameter.VAR_KEYWORD in parameters.values() else None


def _forwarded_keyword(estimator: Any, name: str) -> str | None:
    """For a `fit` that takes any keyword. Those of scikit-learn raise on one that they cannot hand on."""
    if type(estimator).__module__ == "sklearn.multiclass":  # These hand on nothing.
        return None
    if name == "groups" and all(hasattr(estimator, part) for part in ("estimator", "cv", "scoring")):
        return name  # A search hands them to its splitter.
    if name == "sample_weight" and isinstance(getattr(estimator, "estimators", None), list):
        members = [member for _, member in estimator.estimators if member != "drop"]
        return name if all(fit_keyword(member, name) == name for member in members) else None
    wrapped = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
    return None if wrapped is None else fit_keyword(wrapped, name)


@cache
def _fit_parameters(kind: Any) -> dict[str, Any]:
    return {name: parameter.kind for name, parameter in inspect.signature(kind.fit).parameters.items()}
