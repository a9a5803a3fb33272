"""CatBoost."""

from typing import Any

import catboost
import pandas as pd

from stacklab.learners.adapters.base import Adapter, FitContext
from stacklab.learners.space import Params

_SHIPPED_UNDER = {
    "iterations": ("n_estimators", "num_boost_round", "num_trees"),
    "learning_rate": ("eta",),
    "depth": ("max_depth",),
    "l2_leaf_reg": ("reg_lambda",),
    "border_count": ("max_bin",),
}
"""The names that our definition uses, and the others by which a user may overrule it."""


class CatBoostAdapter(Adapter):
    """Its `get_params` has only what was given, and many parameters have several names."""

    rounds = "iterations"
    stops_early = True
    columns_a_category = 8.0

    def configure(self, estimator: Any, context: FitContext) -> None:
        defaults = {
            ("random_seed", "random_state"): context.seed,
            ("thread_count",): context.threads,
            ("verbose", "silent", "logging_level"): False,
            ("allow_writing_files", "train_dir"): False,
        }
        given = estimator.get_params().keys()
        for name, others in _SHIPPED_UNDER.items():
            if not given.isdisjoint(others):  # It refuses two names for one parameter, and has no call that unsets one.
                estimator._init_params.pop(name, None)
        unset = {names[0]: value for names, value in defaults.items() if given.isdisjoint(names) and value is not None}
        estimator.set_params(**unset)
        self.directions_by_position(estimator, context)

    def fit(self, estimator: Any, context: FitContext) -> Params:
        X, stop = context.rows.X, context.stop_on
        categories = estimator.get_params().get("cat_features")
        if categories is None and isinstance(X, pd.DataFrame):
            categories = [position for position, kind in enumerate(X.dtypes) if kind.kind not in "fiub"]
        if stop is None:
            self.fit_with(estimator, context, cat_features=categories)
            return {}
        pool = catboost.Pool(stop.X, stop.y, cat_features=categories, weight=stop.weight)
        self.fit_with(
            estimator, context, cat_features=categories, eval_set=pool, early_stopping_rounds=context.patience
        )
        return {self.rounds: estimator.tree_count_}

    def predict_options(self, estimator: Any) -> Params:
        return {"thread_count": estimator.get_params().get("thread_count", -1)}
