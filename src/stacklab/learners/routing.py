"""Getting weights, groups and times to the `fit` that can use them."""

import inspect
from functools import cache
from typing import Any

from sklearn import config_context
from sklearn.pipeline import Pipeline

from stacklab.core.rows import Rows


def fit_estimator(estimator: Any, rows: Rows, y: Any) -> Any:
    given = {"sample_weight": rows.weight, "groups": rows.groups, "time": rows.time}
    keywords = {fit_keyword(estimator, name): value for name, value in given.items() if value is not None}
    with config_context(enable_metadata_routing=False):
        estimator.fit(rows.X, y, **{keyword: value for keyword, value in keywords.items() if keyword})
    return estimator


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
