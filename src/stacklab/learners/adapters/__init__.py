"""Adapters: how each library's estimators get their seed, threads and rows to stop on, and their fast paths."""

import pkgutil
from typing import Any

from stacklab.learners.adapters.base import Adapter

# By name, so that a worker imports only the libraries that it needs.
_BY_LIBRARY = {"xgboost": "xgboost:XGBoostAdapter"}
FAST_PATHS = {
    "boosting": "xgboost:XGBoostAdapter",
    "forest": "forest:ForestAdapter",
    "neighbours": "neighbours:NeighboursAdapter",
    "ridge": "ridge:RidgeAdapter",
    "svm": "svm:SvmAdapter",
}


def adapter_for(estimator: Any, fast_path: str | None = None) -> type[Adapter]:
    """That of the estimator's library, or else the one that has the named fast path, or else the plain one."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(estimator).__mro__)
    name = next(filter(None, map(_BY_LIBRARY.get, libraries)), None)
    if name is None and fast_path is not None and FAST_PATHS[fast_path] not in _BY_LIBRARY.values():
        name = FAST_PATHS[fast_path]
    return Adapter if name is None else pkgutil.resolve_name(f"{__name__}.{name}")
