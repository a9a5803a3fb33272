"""The task."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.core.metrics import Metric, Takes
from stacklab.core.target import Target, TargetScale, TargetUser
from stacklab.core.task import Task, Usage
from stacklab.learners.estimators.survival.follow_up import FollowUp
from stacklab.tasks.survival import metrics
from stacklab.tasks.survival.target import INTERVALS, IntervalTarget, SurvivalTarget, is_classifier

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Survival(Task):
    """`labels` are the horizons, in rising order. `y` is the time of follow-up, with a minus sign if it is censored."""

    name: ClassVar = "survival"
    metrics: ClassVar = metrics.METRICS
    usage: ClassVar = Usage(
        block=name,
        borrowed_block="classification",
        meta_learners=("simplex", "pool", "greedy", "average"),
        learners=("cox", "spline", "random_forest", "xgboost", "lightgbm"),
        implied_by="event",
    )
    output_name: ClassVar = "risk"

    labels: np.ndarray

    def __str__(self) -> str:
        return f"survival, with the risk by {', '.join(self.label_texts or [])}"

    @property
    def horizons(self) -> np.ndarray:
        return self.labels.astype(float)

    @property
    def label_texts(self) -> list[str] | None:
        return None if self.labels is None else [np.format_float_positional(each, trim="-") for each in self.horizons]

    @property
    def optional_metrics(self) -> tuple[Metric, ...]:
        return metrics.OF_CALIBRATION

    def target(self, y: np.ndarray, scale: TargetScale = "as_is", user: TargetUser | None = None) -> Target:
        rows = FollowUp.of(y)
        has_events = bool(rows.until(self.horizons[-1]).event.any())
        if has_events and user is not None and is_classifier(user.estimator):
            return IntervalTarget(self.horizons, has_events, rows.interval_ends(self.horizons, INTERVALS))
        return SurvivalTarget(self.horizons, has_events)

    def examples_a_row(self, estimator: Any) -> float:
        return 0.7 * INTERVALS if is_classifier(estimator) else 1.0

    def values(self, y: np.ndarray) -> np.ndarray:
        return FollowUp.of(y).records

    def observed(self, y: np.ndarray) -> dict[str, np.ndarray]:
        rows = FollowUp.of(y)
        return {"y": rows.time, "event": rows.event.astype(int)}

    def coded(self, observed: pd.DataFrame) -> np.ndarray:
        return FollowUp(observed["y"].to_numpy(float), observed["event"].to_numpy(bool), np.empty(0)).signed

    def targets(self, y: np.ndarray) -> np.ndarray:
        """A row that was censored before a horizon has 0 there, and no weight."""
        return SurvivalTarget(self.horizons, True).as_output(y)

    def target_weights(self, y: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        return metrics.censoring_weights(FollowUp.of(y, weight), self.horizons)

    def leading_targets(self, y: np.ndarray) -> np.ndarray:
        return FollowUp.of(y).residuals(np.array([np.inf]))

    def strata(self, y: np.ndarray) -> np.ndarray:
        return FollowUp.of(y).event.astype(int)

    def explained(self, predictions: np.ndarray) -> np.ndarray:
        return np.full(len(predictions), self.width - 1)

    def flaws(self, predictions: np.ndarray) -> tuple[np.ndarray, str]:
        steps = np.diff(predictions, axis=1, prepend=0.0, append=1.0)
        return steps.min(axis=1) < -_ROUNDING, "risks must lie between 0 and 1, and not fall from horizon to horizon"

    def tidied(self, predictions: np.ndarray) -> np.ndarray:
        return SurvivalTarget(self.horizons, True).decode(predictions)[:, 0]

    def scored_as(self, predictions: np.ndarray, takes: Takes) -> np.ndarray:
        if takes == "label":
            raise StacklabError(f"It takes a label, which is for classes, but this is {self}.")
        return super().scored_as(predictions, "value")


TASK = Survival
