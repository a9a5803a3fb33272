"""Adapters: how each library's estimators get their seed, threads and rows to stop on."""

import pkgutil
from typing import Any

from stacklab.learners.adapters.base import Adapter

# They are named, and not imported, so that a worker imports only the libraries that it needs.
_BY_LIBRARY = {
    "xgboost": "xgboost:XGBoostAdapter",
    "lightgbm": "lightgbm:LightGBMAdapter",
    "catboost": "catboost:CatBoostAdapter",
}
_BY_CLASS = {
    **dict.fromkeys(("KNeighborsRegressor", "KNeighborsClassifier"), "neighbours:NeighboursAdapter"),
    **dict.fromkeys(("RandomForestRegressor", "RandomForestClassifier"), "forest:ForestAdapter"),
    **dict.fromkeys(("ExtraTreesRegressor", "ExtraTreesClassifier"), "forest:ForestAdapter"),
    **dict.fromkeys(
        ("PeriodicNetworkRegressor", "PeriodicNetworkClassifier"), "periodic_network:PeriodicNetworkAdapter"
    ),
}


def adapter_for(estimator: Any, is_users: bool) -> type[Adapter]:
    """The adapter of the estimator's library or class. A user's own estimator gets only that of its library."""
    kind = type(estimator)
    packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
    of_class = None if is_users else _BY_CLASS.get(kind.__name__)
    name = next((_BY_LIBRARY[package] for package in packages if package in _BY_LIBRARY), of_class)
    return Adapter if name is None else pkgutil.resolve_name(f"{__name__}.{name}")
