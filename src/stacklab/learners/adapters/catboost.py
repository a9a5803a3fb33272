"""CatBoost."""

from typing import Any

import catboost
import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.learners.adapters.base import Adapter, FitContext, positions_of
from stacklab.learners.adapters.boosting import has_plain_loss
from stacklab.learners.cost import Cost
from stacklab.learners.space import Params
from stacklab.learners.stopping import rounds_to_record
from stacklab.preprocessing.step import Output

_CATEGORIES = "cat_features"
_CHANGE_THE_STOP = (
    *("loss_function", "eval_metric", "use_best_model", "best_model_min_trees"),
    *("class_weights", "auto_class_weights", "scale_pos_weight"),
)
_USUAL_ROUNDS, _USUAL_PATIENCE, _USUAL_DEPTH = 1000, 20, 6


class CatBoostAdapter(Adapter):
    """Its `get_params` has only what was given. It weighs the classes of the rows to stop on by itself."""

    rounds = "iterations"
    stops_early = True
    columns_a_category = 8.0

    def cost(self, estimator: Any) -> Cost:
        leaves = 1.5 ** (estimator.get_params().get("depth", _USUAL_DEPTH) - _USUAL_DEPTH)
        return Cost(0.11 * leaves, 0.018, columns=0.7, by_class=True, predict=0.0003)

    def check(self, given: Params, features: Output | None, where: str) -> None:
        if given.get(_CATEGORIES) and features not in (Output.FRAME, Output.AS_GIVEN):
            raise StacklabError(f"{where}: its preprocess leaves no categories for cat_features. Use native.")

    def patience(self, estimator: Any, usual: int | None) -> int:
        """`use_best_model` and its own detector of overfitting need rows to stop on too."""
        given = estimator.get_params()
        if patience := super().patience(estimator, usual):
            return patience
        if given.get("od_type") == "Iter" or given.get("od_pval"):
            return _USUAL_PATIENCE
        return given.get(self.rounds, _USUAL_ROUNDS) if given.get("use_best_model") else 0

    def categories(self, estimator: Any) -> list[str | int]:
        return np.ravel(np.array(estimator.get_params().get(_CATEGORIES, []), dtype=object)).tolist()

    def configure(self, estimator: Any, context: FitContext) -> None:
        if estimator.is_fitted():  # It is frozen.
            return
        defaults = {
            ("random_seed",): context.seed,
            ("thread_count",): context.threads,
            ("verbose", "silent", "logging_level"): False,
            ("allow_writing_files", "train_dir"): False,
        }
        given = estimator.get_params().keys()
        unset = {names[0]: value for names, value in defaults.items() if given.isdisjoint(names) and value is not None}
        estimator.set_params(**unset)
        self.directions_by_position(estimator, context)

    def fit(self, estimator: Any, context: FitContext) -> Params:
        given, stop = estimator.get_params(), context.stop_on
        if (categories := self._category_positions(estimator, context)) or _CATEGORIES in given:
            estimator.set_params(cat_features=categories)
        if stop is None:
            estimator.set_params(use_best_model=False)
            return super().fit(estimator, context)
        detector = given.get("od_type", "IncToDec" if given.get("od_pval") else "Iter")
        estimator.set_params(od_type=detector, early_stopping_rounds=context.patience)
        pool = catboost.Pool(stop.X, stop.y, cat_features=categories, weight=stop.weight)
        if context.stages is None or not has_plain_loss(estimator, *_CHANGE_THE_STOP):
            self.fit_with(estimator, context, eval_set=pool)
            return {self.rounds: estimator.tree_count_}
        self.fit_with(estimator, context, eval_set=pool, use_best_model=False)
        predict = getattr(estimator, "predict_proba", estimator.predict)
        for rounds in rounds_to_record(estimator.tree_count_):
            context.stages.append(predict(pool, ntree_end=rounds, **self.predict_options(estimator)))
        estimator.shrink(estimator.best_iteration_ + 1)
        return {self.rounds: estimator.tree_count_}

    def _category_positions(self, estimator: Any, context: FitContext) -> list[int]:
        """Those that are named, and any other column of text, which it could not take as numbers."""
        X = context.rows.X
        names = context.encoder.names or [str(position) for position in range(X.shape[1])]
        texts = [n for n, kind in enumerate(X.dtypes) if kind.kind not in "fiub"] if isinstance(X, pd.DataFrame) else []
        if given_as_text := estimator.get_params().get("text_features"):
            texts = [n for n in texts if n not in positions_of(given_as_text, names, "text_features")]
        return sorted({*positions_of(self.categories(estimator), names, _CATEGORIES), *texts})

    def predict_options(self, estimator: Any) -> Params:
        return {"thread_count": estimator.get_params().get("thread_count", -1)}
