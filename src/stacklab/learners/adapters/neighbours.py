"""Nearest neighbours: one search per fold serves every k. Only a tie for the last place may fall otherwise."""

from functools import cache

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

from stacklab.learners.adapters.base import Adapter
from stacklab.learners.evaluation import Evaluator, PreparedFold, TuningProblem
from stacklab.learners.space import Dimension, Params, Space

_VARIED = {"n_neighbors", "weights"}


class NeighboursAdapter(Adapter):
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
        if k > len(rows):
            return super().predict(fold, params)  # For its error.
        distances, nearest = (found[:, :k] for found in self._nearest(fold))
        shares = _shares(distances, params.get("weights", self.learner.sample.weights))
        return target.decode(np.einsum("nk,nkw->nw", shares, target.as_output(rows.y)[nearest]))

    def _search(self, fold: PreparedFold) -> tuple[np.ndarray, np.ndarray]:
        most = min(max(self.learner.extremes("n_neighbors")), len(fold.fit.rows))
        return NearestNeighbors(n_neighbors=most).fit(fold.fit.rows.X).kneighbors(fold.query)


def _shares(distances: np.ndarray, weights: str) -> np.ndarray:
    shares = np.ones_like(distances)
    if weights == "distance":
        coincide = distances == 0
        shares = np.where(coincide[:, :1], coincide, 1 / np.where(coincide, 1, distances))
    return shares / shares.sum(axis=1, keepdims=True)
