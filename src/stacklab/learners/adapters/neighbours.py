"""Nearest neighbours: one search per fold serves every k. Only a tie for the last place may fall otherwise."""

from functools import cache

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

from stacklab.learners.evaluation import Evaluator, PreparedFold, TuningProblem
from stacklab.learners.space import Params
from stacklab.learners.targets import ClassTarget

_VARIED = {"n_neighbors", "weights"}


class NeighboursEvaluator(Evaluator):
    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem)
        self._nearest = cache(self._search)

    @classmethod
    def applies_to(cls, problem: TuningProblem) -> bool:
        learner = problem.learner
        return (
            learner.is_plain(KNeighborsRegressor, KNeighborsClassifier, but=_VARIED)
            and all(weights in ("uniform", "distance") for weights in learner.extremes("weights"))
            and all(isinstance(k, int) and k > 0 for k in learner.extremes("n_neighbors"))
        )

    def predict(self, fold: PreparedFold, params: Params) -> np.ndarray:
        k, rows, target = params.get("n_neighbors", self.learner.sample.n_neighbors), fold.fit.rows, fold.fit.target
        if k > len(rows):
            return super().predict(fold, params)  # For its error.
        distances, nearest = (found[:, :k] for found in self._nearest(fold))
        shares = _shares(distances, params.get("weights", self.learner.sample.weights))
        answers = target.encode(rows.y)[nearest]
        if isinstance(target, ClassTarget):
            votes = [(shares * (answers == code)).sum(axis=1) for code in range(len(target.present))]
            return target.decode(np.column_stack(votes))
        return target.decode((shares * answers).sum(axis=1))

    def _search(self, fold: PreparedFold) -> tuple[np.ndarray, np.ndarray]:
        most = min(max(self.learner.extremes("n_neighbors")), len(fold.fit.rows))
        return NearestNeighbors(n_neighbors=most).fit(fold.fit.rows.X).kneighbors(fold.query)


def _shares(distances: np.ndarray, weights: str) -> np.ndarray:
    shares = np.ones_like(distances)
    if weights == "distance":
        coincide = distances == 0
        shares = np.where(coincide[:, :1], coincide, 1 / np.where(coincide, 1, distances))
    return shares / shares.sum(axis=1, keepdims=True)
