"""Cox's model, and Kaplan-Meier's estimate as the model with no features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, clone

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public
from stacklab.learners.estimators.survival.follow_up import FollowUp

_LARGEST_SCORE = 150.0
"""Beyond this distance from 0, the sums of the hazard ratios could overflow."""


class PartialLikelihood:
    """Cox's, with Efron's rule for ties. Weights count as in R's `coxph`."""

    def __init__(self, rows: FollowUp) -> None:
        self.rows, self.events = rows, rows.weight * rows.event
        self.level = np.sort(rows.level[self.events > 0])
        tied = np.bincount(self.level)[self.level]
        self.gone = (np.arange(len(self.level)) - np.searchsorted(self.level, self.level)) / tied
        self.mean_weight = rows.ending(self.events)[self.level] / tied

    def loss_and_expected(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus its logarithm, and each row's expected events. The gradient is those less the row's own `events`."""
        rows, scores = self.rows, np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE)
        ratios = rows.weight * np.exp(scores)
        totals = rows.at_risk(ratios)[self.level] - self.gone * rows.ending(ratios * rows.event)[self.level]
        steps = self.mean_weight / totals
        of_all, of_gone = (np.bincount(self.level, each, len(rows.times)) for each in (steps, steps * self.gone))
        expected = ratios * (of_all.cumsum()[rows.level] - rows.event * of_gone[rows.level])
        return self.mean_weight @ np.log(totals) - self.events @ scores, expected


def cox_coefficients(X: np.ndarray, rows: FollowUp, alpha: float = 0.0) -> np.ndarray:
    """Those that minimise minus the log partial likelihood, plus `alpha` / 2 times their sum of squares."""
    likelihood, centred = PartialLikelihood(rows), X - X.mean(axis=0)
    size = likelihood.events.sum() or 1.0
    units = np.sqrt(centred.var(axis=0) + alpha / size)  # In these, the search takes few steps.
    units[units == 0] = 1.0

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = values / units
        loss, expected = likelihood.loss_and_expected(centred @ coefficients)
        gradient = (expected - likelihood.events) @ centred + alpha * coefficients
        return (loss + alpha / 2 * coefficients @ coefficients) / size, gradient / units / size

    options = {"ftol": 1e-14, "gtol": 1e-8, "maxiter": 500}
    return minimize(loss_and_gradient, np.zeros(X.shape[1]), jac=True, method="L-BFGS-B", options=options).x / units


def baseline_hazard(scores: np.ndarray, rows: FollowUp, horizons: Sequence[float]) -> np.ndarray:
    """Breslow's cumulative hazard of a score of 0."""
    return rows.cumulative_hazard(np.asarray(horizons), _ratios(scores))


def risks_of(scores: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    return -np.expm1(-np.outer(_ratios(scores), baseline))


def _ratios(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(np.asarray(scores, dtype=float), -_LARGEST_SCORE, _LARGEST_SCORE))


@public
class Cox(BaseEstimator):
    """Proportional hazards with a ridge penalty. `alpha=0` is the plain model."""

    fit_cost = Cost(0.002, 0.002, columns=0.8)

    def __init__(self, alpha: float = 1.0, horizons: Sequence[float] = (1.0,)) -> None:
        self.alpha, self.horizons = alpha, horizons

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        if self.alpha < 0:
            raise ValueError(f"alpha must be 0 or more, and it is {self.alpha}.")
        rows, X = FollowUp.of(y, sample_weight), np.asarray(X, dtype=float)
        self.centre_, self.coef_ = X.mean(axis=0), cox_coefficients(X, rows, self.alpha)
        self.baseline_ = baseline_hazard((X - self.centre_) @ self.coef_, rows, self.horizons)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return risks_of((np.asarray(X, dtype=float) - self.centre_) @ self.coef_, self.baseline_)


@public
class KaplanMeier(BaseEstimator):
    fit_cost = Cost(0.001, 0.0002, columns=0.0)

    def __init__(self, horizons: Sequence[float] = (1.0,)) -> None:
        self.horizons = horizons

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.risks_ = FollowUp.of(y, sample_weight).risk(np.asarray(self.horizons))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.tile(self.risks_, (X.shape[0], 1))


@public
class RisksFromScores(BaseEstimator):
    """For an estimator that only ranks rows. Cox's model turns its score into risks."""

    def __init__(self, estimator: Any, horizons: Sequence[float] = (1.0,)) -> None:
        self.estimator, self.horizons = estimator, horizons

    def fit(self, X: Any, y: np.ndarray, **more: Any) -> Self:
        self.estimator_ = clone(self.estimator).fit(X, y, **more)
        self.cox_ = Cox(0.0, self.horizons).fit(self._scores(X), y, more.get("sample_weight"))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.cox_.predict(self._scores(X))

    def _scores(self, X: Any) -> np.ndarray:
        return np.reshape(self.estimator_.predict(X), (X.shape[0], 1))
