"""Predicting conditional quantiles of a number."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.core.metrics import Metric, Takes
from stacklab.core.regression import NumericTarget
from stacklab.core.scales import rounding_noise
from stacklab.core.task import TargetScale, Task

if TYPE_CHECKING:
    from stacklab.core.rows import Rows

USUAL_LEVELS = [0.1, 0.5, 0.9]
_FLOAT32_ROUNDING = 1e-5
"""As a share of the target's spread, after a sum over many trees."""


def _pinball_losses(rows: "Rows", quantiles: np.ndarray) -> np.ndarray:
    levels, above = np.asarray(rows.task.labels, dtype=float), rows.targets - quantiles
    return np.maximum(levels * above, (levels - 1) * above).mean(axis=-1)


def _coverage(rows: "Rows", quantiles: np.ndarray) -> np.ndarray:
    slack = _rounding_at_common_values(rows.y)
    inside = (quantiles[..., 0] - slack <= rows.y) & (rows.y <= quantiles[..., -1] + slack)
    return rows.mean(inside * (1.0 if rows.task.width > 1 else np.nan))


def _rounding_at_common_values(y: np.ndarray) -> np.ndarray:
    """Where many rows have one value, such as 0, a quantile is that value. In float32 it comes out a little off."""
    _, level, counts = np.unique(y, return_inverse=True, return_counts=True)
    return (counts[level] > 1) * (_FLOAT32_ROUNDING * np.abs(y - np.median(y)).mean() + rounding_noise(y))


@dataclass(frozen=True, eq=False)
class Quantiles(Task):
    """`labels` are the levels, in rising order. A row's quantiles are always sorted, so they never cross."""

    name: ClassVar = "quantile"
    metrics: ClassVar = (
        Metric("pinball", "pinball loss", "value", row_loss=_pinball_losses),
        Metric("coverage", "coverage", "value", perfect=None, only_reported=True, function=_coverage),
    )
    meta_learners: ClassVar = ("simplex", "greedy", "average")
    passthrough_meta_learners: ClassVar = ()
    learners: ClassVar = ("linear", "random_forest", "lightgbm")
    output_name: ClassVar = "quantile"

    labels: np.ndarray

    def __str__(self) -> str:
        return f"quantiles {', '.join(self.label_texts or [])}"

    def target(self, y: np.ndarray, scale: TargetScale = "as_is") -> "QuantileTarget":
        return QuantileTarget(y, scale, self.width)

    def answers(self, predictions: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(predictions, columns=self.columns(self.output_name), dtype=float)

    def scored_as(self, predictions: np.ndarray, takes: Takes) -> np.ndarray:
        if takes != "value":
            raise StacklabError(f"It takes a {takes}, which is for classification, but these are quantiles.")
        return predictions if self.width > 1 else predictions[:, 0]

    def tidied(self, predictions: np.ndarray) -> np.ndarray:
        return np.sort(predictions, axis=-1)


class QuantileTarget(NumericTarget):
    """Every scale keeps the order of the values, and so their quantiles."""

    def __init__(self, y: np.ndarray, scale: TargetScale, width: int) -> None:
        super().__init__(y, scale)
        self.width = width

    def as_output(self, y: np.ndarray) -> np.ndarray:
        return np.repeat(super().as_output(y), self.width, axis=1)

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        """A list holds an estimator for each level."""
        estimators = estimator if isinstance(estimator, list) else [estimator]
        return self.decode(np.column_stack([each.predict(X, **options) for each in estimators]).astype(float))

    def decode(self, output: np.ndarray) -> np.ndarray:
        """From (rows, levels)."""
        values = super().decode(output).swapaxes(1, 2)
        if values.shape[2] != self.width:
            raise ValueError(f"It gave {values.shape[2]} numbers for each row, and there are {self.width} quantiles.")
        return np.sort(values, axis=-1)
