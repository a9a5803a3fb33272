"""LightGBM."""

import warnings
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight

from stacklab.core.errors import StacklabError
from stacklab.core.rows import Rows
from stacklab.learners.adapters.base import Adapter, FitContext, positions_of
from stacklab.learners.adapters.boosting import has_plain_loss, interactions_by_position, weighed_by_class
from stacklab.learners.conventions import set_where_unset
from stacklab.learners.cost import Cost
from stacklab.learners.space import Params
from stacklab.learners.stopping import rounds_to_record
from stacklab.preprocessing.step import Output

_CATEGORIES = "categorical_feature"
_CHANGE_THE_LOSS = ("objective", "metric", "class_weight", "is_unbalance", "scale_pos_weight")
_MANY_ROWS, _USUAL_SHARE_OF_COLUMNS = 10_000, 0.6
_ROWS_IN_A_SET, _ROWS_IN_A_CATEGORY = 100, 10
"""By default it splits off no smaller set of categories, and looks at no smaller category. That suits many rows."""


class LightGBMAdapter(Adapter):
    rounds = "n_estimators"
    stops_early = True

    def cost(self, estimator: Any) -> Cost:
        used = ((estimator.get_params().get("colsample_bytree") or 1.0) / _USUAL_SHARE_OF_COLUMNS) ** 0.6
        return Cost(0.04, 0.009 * used, columns=0.6, by_class=True, predict=0.003)

    def check(self, given: Params, features: Output | None, where: str) -> None:
        if _samples_by_gradient(given) and given.get("subsample", 1) < 1 and given.get("subsample_freq", 1) > 0:
            raise StacklabError(f"{where}: goss chooses each round's rows itself, so subsample must go.")

    def categories(self, estimator: Any) -> list[str | int]:
        """It takes a list, or text such as `0,2` or `name:town,street`."""
        given = estimator.get_params().get(_CATEGORIES)
        if not isinstance(given, str):
            return [] if given is None else np.ravel(np.array(given, dtype=object)).tolist()
        cells = [] if given in ("", "auto") else given.removeprefix("name:").split(",")
        return [int(cell) if cell.isdigit() and not given.startswith("name:") else cell for cell in cells]

    def configure(self, estimator: Any, context: FitContext) -> None:
        given = estimator.get_params()
        set_where_unset(estimator, "n_jobs", context.threads)  # Else it takes every core, whatever threadpoolctl says.
        if {"force_row_wise", "force_col_wise"}.isdisjoint(given):  # Else it chooses by timing both.
            estimator.set_params(force_col_wise=True)
        if "verbosity" not in given:
            estimator.set_params(verbosity=-1)
        if _samples_by_gradient(given):
            estimator.set_params(subsample=1.0, subsample_freq=0)
        if context.encoder.output is not Output.AS_GIVEN:
            estimator.set_params(**{name: own for name, own in _for_few_rows(context).items() if name not in given})
        if (sets := interactions_by_position(estimator, context)) is not None:
            estimator.set_params(interaction_constraints=sets)
        self.directions_by_position(estimator, context)

    def fit(self, estimator: Any, context: FitContext) -> Params:
        estimator.set_params(early_stopping_rounds=None if context.stop_on is None else context.patience)
        if (stop := context.stop_on) is None:
            return super().fit(estimator, context)
        y = stop.y
        if isinstance(estimator, lightgbm.LGBMClassifier):
            classes = np.unique(context.rows.y)
            stop = weighed_by_class(stop, classes, _class_weights(estimator.get_params(), classes, context.rows))
            y = np.searchsorted(classes, stop.y)  # It codes the labels that it is fitted on, but not those of `eval_y`.
        weights = None if stop.weight is None else [stop.weight]
        callbacks = []
        if context.stages is not None and has_plain_loss(estimator, *_CHANGE_THE_LOSS):
            callbacks.append(_recorder(context.stages, estimator.n_estimators))
        self.fit_with(estimator, context, eval_X=stop.X, eval_y=y, eval_sample_weight=weights, callbacks=callbacks)
        if context.threads is not None:  # It is our own. A saved model would hold a file for each round's score.
            estimator.evals_result_.clear()
        return {self.rounds: estimator.best_iteration_ or estimator.n_estimators_}

    def fit_with(self, estimator: Any, context: FitContext, **more: Any) -> None:
        """LightGBM takes the categories only as an argument of `fit`. It ignores the parameter, with a warning."""
        if str(estimator.get_params().get(_CATEGORIES)) not in ("None", "auto"):
            names = context.encoder.names or [str(position) for position in range(context.rows.X.shape[1])]
            more[_CATEGORIES] = positions_of(self.categories(estimator), names, _CATEGORIES)
            estimator.set_params(categorical_feature=None)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", f"{_CATEGORIES} (keyword|in param dict)")
            super().fit_with(estimator, context, **more)


def _recorder(stages: list[np.ndarray], most_rounds: int) -> Callable[[Any], None]:
    """They must be taken during the fit, because LightGBM then drops the trees after the best."""
    rounds = set(rounds_to_record(most_rounds))

    def keep(output: np.ndarray, _: lightgbm.Dataset) -> list[Any]:
        stages.append(output.copy())
        return []

    def after_a_round(progress: Any) -> None:
        if progress.iteration + 1 in rounds:
            progress.model.eval_valid(keep)

    return after_a_round


def _for_few_rows(context: FitContext) -> Params:
    """Lower limits on the size of categories, without which it would never split on them."""
    rows, positions = len(context.rows), context.encoder.categorical
    if rows >= _MANY_ROWS or not positions:
        return {}
    mean_size = rows / pd.DataFrame(context.rows.X).iloc[:, positions].nunique().max()
    return {
        "min_data_per_group": max(1, round(_ROWS_IN_A_SET * rows / _MANY_ROWS)),
        "cat_smooth": float(np.clip(mean_size / 2, 1, _ROWS_IN_A_CATEGORY)),
    }


def _samples_by_gradient(params: Params) -> bool:
    return "goss" in (params.get("data_sample_strategy"), params.get("boosting_type"))


def _class_weights(params: Params, classes: np.ndarray, rows: Rows) -> np.ndarray:
    """What the fit multiplies each class's rows by."""
    given = params.get("class_weight")
    factors = compute_class_weight(given, classes=classes, y=rows.y)
    if len(classes) != 2:
        return factors
    if params.get("is_unbalance"):
        factors = factors * compute_class_weight("balanced", classes=classes, y=rows.y)
    return factors * [1.0, params.get("scale_pos_weight") or 1.0]
