"""A censored time as one fit's estimator sees it.

Reading any table loads this module, so the slow libraries are imported only where they are used.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stacklab.core.estimators import gives_scores, parts_of
from stacklab.core.rows import Features, take_features
from stacklab.core.target import Examples, Target
from stacklab.learners.estimators.survival.follow_up import FollowUp

INTERVALS = 6
"""A classifier learns the hazard in about so many intervals of time."""


def is_classifier(estimator: Any) -> bool:
    return hasattr(estimator, "predict_proba") or gives_scores(estimator)


@dataclass(frozen=True, eq=False)
class SurvivalTarget(Target):
    """For an estimator that takes records of an event and a time, as ours and scikit-survival's do."""

    horizons: np.ndarray
    has_events: bool
    """Whether any of the fitting rows has its event by the last horizon."""

    @property
    def is_constant(self) -> bool:
        return not self.has_events

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        return y if estimator is None else FollowUp.of(y).records

    def adapted(self, estimator: Any) -> Any:
        from stacklab.learners.estimators import RisksFromScores

        last = estimator[-1] if hasattr(estimator, "named_steps") else estimator
        if not hasattr(last, "horizons") and not hasattr(last, "predict_survival_function"):
            estimator = RisksFromScores(estimator)
        for part in parts_of(estimator):
            if hasattr(part, "horizons"):
                part.horizons = self.horizons.tolist()
        return estimator

    def as_output(self, y: np.ndarray) -> np.ndarray:
        rows = FollowUp.of(y)
        return (rows.event[:, None] & (rows.time[:, None] <= self.horizons)).astype(float)

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        if self.is_constant:
            return self.decode(np.zeros((X.shape[0], len(self.horizons))))
        if not hasattr(estimator, "predict_survival_function"):
            return self.decode(estimator.predict(X, **options))
        curves = estimator.predict_survival_function(X)
        steps = np.searchsorted(curves[0].x, self.horizons, "right")
        return self.decode(1 - np.array([np.r_[1.0, curve(curve.x)][steps] for curve in curves]))

    def decode(self, output: np.ndarray) -> np.ndarray:
        """From (rows, horizons). Risks never fall from one horizon to the next."""
        risks = np.asarray(output, dtype=float).reshape(len(output), 1, -1)
        if risks.shape[2] != len(self.horizons):
            raise ValueError(f"It gave {risks.shape[2]} numbers a row, and there are {len(self.horizons)} horizons.")
        return np.maximum.accumulate(np.clip(risks, 0, 1), axis=2)


@dataclass(frozen=True, eq=False)
class IntervalTarget(SurvivalTarget):
    """For a classifier. A row is repeated for each interval that it is at risk in, and the class is its event there."""

    ends: np.ndarray
    """The end of each interval. The horizons are among them."""

    def examples(self, X: Any, y: np.ndarray, estimator: Any) -> Examples:
        has_event, is_at_risk = FollowUp.of(y).by_interval(self.ends)
        origin = np.arange(len(y)).repeat(len(self.ends))
        return Examples(self._repeated(X), has_event.ravel().astype(int), origin, is_at_risk.ravel())

    def adapted(self, estimator: Any) -> Any:
        from sklearn.calibration import CalibratedClassifierCV

        return CalibratedClassifierCV(estimator, cv=3, ensemble=False) if gives_scores(estimator) else estimator

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        hazards = np.asarray(estimator.predict_proba(self._repeated(X), **options), dtype=float)[:, -1]
        survival = np.cumprod(1 - hazards.reshape(-1, len(self.ends)), axis=1)
        return self.decode(1 - survival[:, np.searchsorted(self.ends, self.horizons)])

    def _repeated(self, X: Features) -> Features:
        """With a column for each end but the last, which is 1 in the intervals after it.

        A linear model can then give each interval its own hazard, and a tree can cut the time anywhere.
        """
        from scipy import sparse

        count = len(self.ends)
        repeated = take_features(X, np.arange(X.shape[0]).repeat(count))
        is_after = np.tile(np.tri(count, count - 1, -1), (X.shape[0], 1))
        if isinstance(X, pd.DataFrame):
            added = pd.DataFrame(is_after).add_prefix("(interval) ")
            return pd.concat([repeated.reset_index(drop=True).rename(columns=str), added], axis=1)
        return sparse.hstack([repeated, is_after], "csr") if sparse.issparse(X) else np.hstack([repeated, is_after])
