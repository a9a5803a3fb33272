"""What a score is. Each task's file has its own metrics, on plain arrays because tuning calls them very often."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from stacklab.core.rows import Rows

Takes = Literal["value", "label", "proba"]
Score = Callable[["Rows", np.ndarray], np.ndarray]
"""From rows, and predictions of shape (..., rows, width), to scores of shape (...) or to one per row."""


@dataclass(frozen=True)
class Metric:
    """A score with its description. One that was read from a result has the description alone."""

    name: str
    label: str
    takes: Takes
    higher_is_better: bool = False
    perfect: float | None = 0.0
    """The score of perfect predictions, if it is known."""
    function: Score | None = field(default=None, compare=False)
    """Left out where the score is the mean of `row_loss`."""
    row_loss: Score | None = field(default=None, compare=False)
    """A loss for each row, whose mean ranks predictions as the score does, if there is one."""

    @property
    def description(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("name", "label", "takes", "higher_is_better", "perfect")}

    @property
    def targets(self) -> list[Any]:
        """The function of the user's own that it calls, if any."""
        return [self.function.target] if isinstance(self.function, Scorer) else []

    def score(self, rows: "Rows", predictions: np.ndarray) -> np.ndarray:
        """Scores of shape (...) for predictions of shape (..., rows, width); NaN where undefined."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if self.function is not None:
                return self.function(rows, predictions)
            assert self.row_loss is not None
            return rows.mean(self.row_loss(rows, predictions))

    def loss(self, rows: "Rows", predictions: np.ndarray) -> np.ndarray:
        """What to minimise. Where these rows leave the metric undefined, squared error still ranks predictions."""
        score = self.score(rows, predictions)
        if np.isnan(score).all():
            return rows.mean(squared_errors(rows, predictions))
        return np.where(np.isnan(score), np.inf, -score if self.higher_is_better else score)


@dataclass(frozen=True)
class Scorer:
    """A function like those of `sklearn.metrics`, as a metric's `function`. It sees the user's own labels."""

    target: Any
    takes: Takes
    params: dict[str, Any]

    def __call__(self, rows: "Rows", predictions: np.ndarray) -> np.ndarray:
        truth, weights = rows.task.values(rows.y), {} if rows.weight is None else {"sample_weight": rows.weight}
        each = (rows.task.scored_as(one, self.takes) for one in predictions.reshape(-1, *predictions.shape[-2:]))
        scores = [self.target(truth, predicted, **self.params, **weights) for predicted in each]
        return np.array(scores, dtype=float).reshape(predictions.shape[:-2])


def squared_errors(rows: "Rows", predictions: np.ndarray) -> np.ndarray:
    """For each row, summed over the columns of its prediction."""
    return ((predictions - rows.targets) ** 2).sum(axis=-1)
