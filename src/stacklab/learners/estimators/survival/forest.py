"""Forests of survival trees. The trees themselves are scikit-learn's."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public
from stacklab.learners.estimators.survival.cox import Cox
from stacklab.learners.estimators.survival.follow_up import FollowUp, share

_STAGES, _INTERVALS = 3, 20
_MOST_ROWS_A_TREE = 20_000
_PRIOR_ROWS = 0.5
"""In each interval a leaf has so many more rows, with the overall hazard. Else it could run out of rows at risk."""


class _Forest(BaseEstimator):
    fit_cost = Cost(0.07, 0.06, columns=0.7, predict=0.01)

    def __init__(
        self,
        n_estimators: int = 100,
        max_features: float = 0.4,
        min_samples_leaf: int = 10,
        random_cuts: bool = False,
        horizons: Sequence[float] = (1.0,),
        random_state: Any = None,
    ) -> None:
        self.n_estimators, self.max_features, self.min_samples_leaf = n_estimators, max_features, min_samples_leaf
        self.random_cuts, self.horizons, self.random_state = random_cuts, horizons, random_state

    def _grown(self, X: np.ndarray, scores: np.ndarray, weight: np.ndarray | None, **options: Any) -> Any:
        return (ExtraTreesRegressor if self.random_cuts else RandomForestRegressor)(
            self.n_estimators,
            max_features=self.max_features,
            min_samples_leaf=self.min_samples_leaf,
            bootstrap=True,
            max_samples=min(len(X), _MOST_ROWS_A_TREE),
            random_state=self.random_state,
            **options,
        ).fit(X, scores, weight)


@public
class ProportionalForest(_Forest):
    """The trees predict Peto's rank score. Cox's model turns that into risks, and is fitted out of bag."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        rows = FollowUp.of(y, sample_weight)
        survival = 1 - rows.risk(rows.time)
        with warnings.catch_warnings():  # A heavy row may be in every tree. It then has the mean score, which is 0.
            warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
            self.forest_ = self._grown(X, (1 + rows.event) * survival - 1, sample_weight, oob_score=True)
        self.cox_ = Cox(0.0, self.horizons).fit(self.forest_.oob_prediction_[:, None], y, sample_weight)
        del self.forest_.oob_prediction_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.cox_.predict(self.forest_.predict(X)[:, None])


@public
class SurvivalForest(_Forest):
    """The trees split on log-rank scores at several times, so hazards may cross. Each leaf has a life table."""

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        rows, horizons = FollowUp.of(y, sample_weight), np.asarray(self.horizons, dtype=float)
        self.forest_ = self._grown(
            X, rows.residuals(np.r_[rows.interval_ends(horizons, _STAGES), np.inf]), sample_weight
        )
        ends = rows.interval_ends(horizons, _INTERVALS)
        counts = np.hstack(rows.by_interval(ends)) * (rows.weight / rows.weight.mean())[:, None]
        overall, kept = share(*np.split(counts.sum(axis=0), 2)), np.searchsorted(ends, horizons)
        risks = []
        for leaves in self.forest_.apply(X).T:
            by_leaf = sparse.csc_array((np.ones(len(X)), leaves, np.arange(len(X) + 1))) @ counts
            events, at_risk = np.split(by_leaf, 2, axis=1)
            hazards = (events + _PRIOR_ROWS * overall) / (at_risk + _PRIOR_ROWS)
            risks.append(1 - np.cumprod(1 - hazards, axis=1)[:, kept])
        self.risks_, self.starts_ = np.vstack(risks), np.cumsum([0, *map(len, risks[:-1])])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.risks_[self.forest_.apply(X) + self.starts_].mean(axis=1)
