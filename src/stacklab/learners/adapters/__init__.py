"""Adapters: how each library's estimators get their seed, threads and rows to stop on, and their fast paths."""

import pkgutil
from typing import Any

from stacklab.learners.adapters.base import Adapter

# By name, so that a worker imports only the libraries that it needs.
_BY_LIBRARY = {"xgboost": "xgboost:XGBoostAdapter"}
_BY_CLASS = dict.fromkeys(("KNeighborsRegressor", "KNeighborsClassifier"), "neighbours:NeighboursAdapter")
_BY_FAST_PATH = {"forest": "forest:ForestAdapter", "ridge": "ridge:RidgeAdapter", "svm": "svm:SvmAdapter"}
FAST_PATHS = ("boosting", "neighbours", *_BY_FAST_PATH)


def adapter_for(estimator: Any, fast_path: str | None, is_users: bool) -> type[Adapter]:
    """That of the estimator's library or class, or else the one that has the named fast path, or else the plain one."""
    kinds = type(estimator).__mro__
    names = [_BY_LIBRARY.get(kind.__module__.partition(".")[0]) for kind in kinds]
    names += [] if is_users else [_BY_CLASS.get(kinds[0].__name__), _BY_FAST_PATH.get(fast_path or "")]
    name = next(filter(None, names), None)
    return Adapter if name is None else pkgutil.resolve_name(f"{__name__}.{name}")
