"""XGBoost."""

from typing import Any

import numpy as np
import xgboost

from stacklab.learners.adapters.base import Adapter, FitContext
from stacklab.learners.adapters.boosting import has_plain_loss, interactions_by_position, weighed_by_class
from stacklab.learners.conventions import set_where_unset
from stacklab.learners.cost import Cost
from stacklab.learners.space import Params
from stacklab.learners.stopping import rounds_to_record
from stacklab.preprocessing.step import Output


class XGBoostAdapter(Adapter):
    rounds = "n_estimators"
    stops_early = True

    def cost(self, estimator: Any) -> Cost:
        return Cost(0.018, 0.0025, columns=0.6, by_class=True, predict=0.0005, trial=0.25)

    def configure(self, estimator: Any, context: FitContext) -> None:
        set_where_unset(estimator, "n_jobs", context.threads)
        if context.encoder.output is Output.FRAME:
            estimator.set_params(enable_categorical=True)
        self.directions_by_position(estimator, context, tuple)
        if (sets := interactions_by_position(estimator, context)) is not None:
            estimator.set_params(interaction_constraints=str(sets))  # It takes positions only as text.

    def fit(self, estimator: Any, context: FitContext) -> Params:
        estimator.set_params(early_stopping_rounds=None if context.stop_on is None else context.patience)
        if (stop := context.stop_on) is None:
            return super().fit(estimator, context)
        factor, classes = estimator.get_params().get("scale_pos_weight"), np.unique(context.rows.y)
        if factor is not None and isinstance(estimator, xgboost.XGBClassifier) and len(classes) == 2:
            stop = weighed_by_class(stop, classes, [1.0, factor])
        weights = None if stop.weight is None else [stop.weight]
        self.fit_with(estimator, context, eval_set=[(stop.X, stop.y)], sample_weight_eval_set=weights, verbose=False)
        if context.stages is not None and has_plain_loss(estimator, "objective", "eval_metric", "scale_pos_weight"):
            predict = getattr(estimator, "predict_proba", estimator.predict)
            for rounds in rounds_to_record(estimator.get_booster().num_boosted_rounds()):
                context.stages.append(predict(stop.X, iteration_range=(0, rounds)))
        return {self.rounds: estimator.best_iteration + 1}
