"""The task and its metrics."""

from dataclasses import astuple, dataclass
from typing import Any, ClassVar

import numpy as np

from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.scales import rounding_noise
from stacklab.core.target import TargetScale, TargetUser
from stacklab.core.task import Task, Usage
from stacklab.tasks.quantile.target import QuantileTarget
from stacklab.tasks.regression.target import NumericTarget

_ONE_LEVEL, _ALL_LEVELS = "QUANTILE", "QUANTILES"
"""In a learner's definition, these stand for one level in each fit, and for the list of all levels."""
_FLOAT32_ROUNDING = 1e-5
"""As a share of the target's spread, after a sum over many trees."""


def _pinball_losses(rows: Rows, quantiles: np.ndarray) -> np.ndarray:
    levels, above = np.asarray(rows.task.labels, dtype=float), rows.targets - quantiles
    return np.maximum(levels * above, (levels - 1) * above).mean(axis=-1)


def _coverage(rows: Rows, quantiles: np.ndarray) -> np.ndarray:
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
    usage: ClassVar = Usage(
        block=name,
        meta_learners=("simplex", "greedy", "average"),
        learners=("linear", "random_forest", "lightgbm"),
        implied_by="quantiles",
    )
    output_name: ClassVar = "quantile"

    labels: np.ndarray

    def __str__(self) -> str:
        return f"quantiles {', '.join(self.label_texts or [])}"

    def target(self, y: np.ndarray, scale: TargetScale = "as_is", user: TargetUser | None = None) -> QuantileTarget:
        power, centre, spread, highest = astuple(NumericTarget.of(y, scale))
        return QuantileTarget(power, centre, spread, highest, self.width)

    def tidied(self, predictions: np.ndarray) -> np.ndarray:
        return np.sort(predictions, axis=-1)

    def filled_in(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        levels = self.labels.tolist()
        filled = {key: levels if value == _ALL_LEVELS else value for key, value in arguments.items()}
        templates = {
            key: value for key, value in filled.items() if isinstance(value, str) and value.endswith(_ONE_LEVEL)
        }
        if not templates:
            return filled, []
        by_level = [{key: _at_level(text, level) for key, text in templates.items()} for level in levels]
        return filled | by_level[0], by_level


def _at_level(template: str, level: float) -> float | str:
    return level if template == _ONE_LEVEL else template.replace(_ONE_LEVEL, str(level))


TASK = Quantiles
