"""Nearest neighbours: one search per fold serves every k. Only a tie for the last place may fall otherwise."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

from stacklab.core.rows import Rows
from stacklab.learners.adapters.base import Adapter
from stacklab.learners.estimators.neighbours import (
    WeightedNeighboursClassifier,
    WeightedNeighboursRegressor,
    shares_of_votes,
)
from stacklab.learners.evaluation import Evaluator, PreparedFold, TuningProblem
from stacklab.learners.space import Dimension, Params, Space

_VARIED = {"n_neighbors", "weights"}
_WEIGHTED = {KNeighborsRegressor: WeightedNeighboursRegressor, KNeighborsClassifier: WeightedNeighboursClassifier}


class NeighboursAdapter(Adapter):
    def takes_weights(self, estimator: Any) -> bool:
        return type(estimator) in _WEIGHTED or super().takes_weights(estimator)

    def suited_to(self, estimator: Any, rows: Rows) -> tuple[Any, Params]:
        """Of fewer rows than it asks for, all are neighbours."""
        if rows.weight is not None and type(estimator) in _WEIGHTED:
            estimator = _WEIGHTED[type(estimator)](**estimator.get_params())
        changed = {"n_neighbors": len(rows)} if estimator.n_neighbors > len(rows) else {}
        return estimator.set_params(**changed), changed

    def possible(self, space: Space, rows: int) -> Space:
        """No trial asks for more neighbours than a fold has rows."""
        if (counts := space.get("n_neighbors")) is None:
            return space
        if counts.choices is not None:
            return space | {"n_neighbors": Dimension(choices=[k for k in counts.choices if k <= rows] or [rows])}
        low, high = (min(bound, rows) for bound in counts.extremes)
        return space | {"n_neighbors": counts.model_copy(update={"low": low, "high": high})}

    def fast_path(self, problem: TuningProblem) -> Evaluator | None:
        learner = problem.learner
        covered = (
            learner.is_plain(KNeighborsRegressor, KNeighborsClassifier, but=_VARIED)
            and all(weights in ("uniform", "distance") for weights in learner.extremes("weights"))
            and all(isinstance(k, int) and k > 0 for k in learner.extremes("n_neighbors"))
        )
        return NeighboursEvaluator(problem) if covered else None


class NeighboursEvaluator(Evaluator):
    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem)
        self._nearest = cache(self._search)

    def predict(self, fold: PreparedFold, params: Params) -> np.ndarray:
        k, rows, target = params.get("n_neighbors", self.learner.sample.n_neighbors), fold.fit.rows, fold.fit.target
        distances, nearest = (found[:, :k] for found in self._nearest(fold))
        weights = params.get("weights", self.learner.sample.weights)
        shares = shares_of_votes(distances, weights, rows.weight_or_ones[nearest])
        return target.decode(np.einsum("nk,nkw->nw", shares, target.as_output(rows.y)[nearest]))

    def _search(self, fold: PreparedFold) -> tuple[np.ndarray, np.ndarray]:
        most = min(max(self.learner.extremes("n_neighbors")), len(fold.fit.rows))
        return NearestNeighbors(n_neighbors=most).fit(fold.fit.rows.X).kneighbors(fold.query)
