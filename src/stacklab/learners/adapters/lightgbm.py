"""LightGBM."""

from typing import Any

import lightgbm
import numpy as np

from stacklab.learners.adapters.base import Adapter, FitContext, set_where_unset
from stacklab.learners.space import Params

_THREAD_NAMES = {"num_threads", "num_thread", "nthread", "nthreads"}


class LightGBMAdapter(Adapter):
    rounds = "n_estimators"
    stops_early = True

    def configure(self, estimator: Any, context: FitContext) -> None:
        given = estimator.get_params()
        if _THREAD_NAMES.isdisjoint(given):  # Left alone, it takes every core whatever threadpoolctl says.
            set_where_unset(estimator, "n_jobs", context.threads)
        if {"force_row_wise", "force_col_wise"}.isdisjoint(given):  # Else it chooses by timing both.
            estimator.set_params(force_col_wise=True)
        if {"verbose", "verbosity"}.isdisjoint(given):
            estimator.set_params(verbose=-1)
        self.directions_by_position(estimator, context)

    def fit(self, estimator: Any, context: FitContext) -> Params:
        if (stop := context.stop_on) is None:
            return super().fit(estimator, context)
        weights = None if stop.weight is None else [stop.weight]
        # It codes the labels that it is fitted on, but not those of `eval_y`.
        y = (
            np.searchsorted(np.unique(context.rows.y), stop.y)
            if isinstance(estimator, lightgbm.LGBMClassifier)
            else stop.y
        )
        stopping = lightgbm.early_stopping(context.patience, verbose=False)
        self.fit_with(estimator, context, eval_X=stop.X, eval_y=y, eval_sample_weight=weights, callbacks=[stopping])
        return {self.rounds: estimator.best_iteration_ or estimator.n_estimators_}
