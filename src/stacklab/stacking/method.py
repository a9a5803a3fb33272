"""Something that is scored: a learner, a stack or a baseline, on one split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.folds import Fold
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.threshold import Threshold, decided
from stacklab.stacking.meta_learners.base import Weight


@dataclass(frozen=True, eq=False)
class Method:
    """Its predictions have the shape (rows, width)."""

    name: str
    kind: Literal["learner", "stack", "baseline"]
    test: np.ndarray | None
    cv: np.ndarray
    """For the rows of the out-of-fold matrix; NaN for those that cannot be cross-validated."""
    weights: Sequence[Weight] = ()
    notices: Sequence[str] = ()
    """The warnings that fitting its meta-learner gave."""
    trials: Sequence[dict[str, Any]] = ()
    """The trials of its meta-learner's search."""
    varied: np.ndarray | None = None
    """The same as `test`, for each variant of the test rows."""
    cut: float | None = None
    """Its threshold for new rows, if the run sets one."""
    cv_cuts: np.ndarray | None = None
    """For each row of `cv`, the threshold that was chosen without its fold."""
    member_oof: np.ndarray | None = None
    """If it is one member, picked from several, that member's out-of-fold predictions."""

    def deciding(self, threshold: Threshold, rows: Rows, folds: list[Fold]) -> "Method":
        """The method with its thresholds. They come only from its cross-validated predictions of these rows."""
        cuts = np.full(len(rows), threshold.cut)
        for _, held in folds if threshold.tuned_by else []:
            cuts[held] = choose_cut(threshold, rows, self.cv, without=held)
        return replace(self, cut=self.best_cut(threshold, rows), cv_cuts=cuts)

    def best_cut(self, threshold: Threshold, rows: Rows) -> float:
        """A selected member gets its own threshold. The folds may select other members, with other probabilities."""
        return choose_cut(threshold, rows, self.cv if self.member_oof is None else self.member_oof)

    def on_test(self, metric: Metric, rows: Rows, predictions: np.ndarray | None = None) -> np.ndarray:
        """Its test predictions, or others of these rows, as the metric is to get them."""
        predictions = np.asarray(self.test if predictions is None else predictions)
        return predictions if self.cut is None or metric.takes != "label" else decided(rows, predictions, self.cut)

    def on_cv(self, metric: Metric, rows: Rows) -> np.ndarray:
        return self.cv if self.cv_cuts is None or metric.takes != "label" else decided(rows, self.cv, self.cv_cuts)


def choose_cut(threshold: Threshold, rows: Rows, cv: np.ndarray, without: np.ndarray | None = None) -> float:
    """The threshold is chosen on the rows that have a cross-validated prediction."""
    usable = np.setdiff1d(np.flatnonzero(np.isfinite(cv).all(axis=1)), [] if without is None else without)
    return threshold.choose(rows.with_features(None).take(usable), cv[usable], in_full=without is None)
