"""Nearest neighbours: one search per fold serves every k. Only a tie for the last place may fall otherwise."""

from functools import cache

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

from stacklab.learners.estimators.neighbours import (
    shares_of_votes,
)
from stacklab.learners.evaluation import Evaluator, PreparedFold, TuningProblem
from stacklab.learners.space import Params

_VARIED = {"n_neighbors", "weights"}


def evaluator(problem: TuningProblem) -> Evaluator | None:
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
