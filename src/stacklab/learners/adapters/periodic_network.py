"""Our periodic network, which embeds categories and keeps its best weights."""

from typing import Any

from stacklab.learners.adapters.base import Adapter, FitContext
from stacklab.learners.space import Params


class PeriodicNetworkAdapter(Adapter):
    """Its patience counts cycles of the learning rate."""

    stops_early = True
    columns_a_category = 2.0

    def fit(self, estimator: Any, context: FitContext) -> Params:
        stop = context.stop_on
        stopping = {} if stop is None else {"stop_on": (stop.X, stop.y, stop.weight), "patience": context.patience}
        self.fit_with(estimator, context, categorical=context.encoder.categorical, stages=context.stages, **stopping)
        return {}
