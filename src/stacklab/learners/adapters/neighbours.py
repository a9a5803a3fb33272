"""scikit-learn's nearest neighbours, which take no weights and refuse too few rows."""

from typing import Any

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from stacklab.core.rows import Rows
from stacklab.learners.adapters.base import Adapter
from stacklab.learners.estimators.neighbours import (
    WeightedNeighboursClassifier,
    WeightedNeighboursRegressor,
)
from stacklab.learners.space import Params, Space

_WEIGHTED = {KNeighborsRegressor: WeightedNeighboursRegressor, KNeighborsClassifier: WeightedNeighboursClassifier}


class NeighboursAdapter(Adapter):
    def takes_weights(self, estimator: Any) -> bool:
        return type(estimator) in _WEIGHTED or super().takes_weights(estimator)

    def suited_to(self, estimator: Any, rows: Rows) -> tuple[Any, Params]:
        """If there are fewer rows than `n_neighbors`, all of them are neighbours."""
        if rows.weight is not None and type(estimator) in _WEIGHTED:
            estimator = _WEIGHTED[type(estimator)](**estimator.get_params())
        changed = {"n_neighbors": len(rows)} if estimator.n_neighbors > len(rows) else {}
        return estimator.set_params(**changed), changed

    def possible(self, space: Space, rows: int) -> Space:
        """No trial asks for more neighbours than a fold has rows."""
        if (counts := space.get("n_neighbors")) is None:
            return space
        if counts.choices is not None:
            fewer = [k for k in counts.choices if k <= rows] or [rows]
            return space | {"n_neighbors": counts.model_copy(update={"choices": fewer})}
        low, high = (min(bound, rows) for bound in counts.extremes)
        return space | {"n_neighbors": counts.model_copy(update={"low": low, "high": high})}
