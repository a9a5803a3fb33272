"""The interface of a metric. Metrics work on plain arrays, because tuning calls them very often."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any, Literal, Protocol

import numpy as np

SMALLEST_PROBABILITY = 1e-15
_CAN_BE_NEGATIVE = ("r2", "d2_", "explained_variance", "matthews_", "adjusted_")
"""How the names start of the scores that are perfect at 1 and do not stop at 0."""
Takes = Literal["value", "label", "proba"]
Score = Callable[[Any, np.ndarray], np.ndarray]
"""It takes `Rows` and predictions of shape (..., rows, width). It returns scores of shape (...), or one per row."""


class Observed(Protocol):
    """What every metric needs of the rows that it scores. `Rows` provides it."""

    @property
    def targets(self) -> np.ndarray: ...

    def mean(self, values: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class Metric:
    """A score and its description. A metric that was read from a stored result has only the description."""

    name: str
    label: str
    takes: Takes
    higher_is_better: bool = False
    perfect: float | None = 0.0
    """The score of perfect predictions, if it is known."""
    meaning: str = ""
    """Settings that the name does not show, such as costs. Two scores are comparable only if these agree."""
    only_reported: bool = False
    """True if neither a higher nor a lower score is better."""
    function: Score | None = field(default=None, compare=False)
    """Computes the score. It is None if the score is the mean of `row_loss`."""
    row_loss: Score | None = field(default=None, compare=False)
    """Computes a loss for each row, if the metric has one.

    Its mean ranks predictions in the same order as the score.
    """
    of_counts: Callable[[Any], np.ndarray] | None = field(default=None, compare=False)
    """Computes the score of two classes from the confusion matrix, so that all thresholds can be tried at once."""

    @property
    def description(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    @property
    def limits(self) -> tuple[float, float]:
        """No score lies outside these."""
        if self.perfect is None:
            return -np.inf, np.inf
        if not self.higher_is_better:
            return self.perfect, np.inf
        return 0.0 if self.perfect == 1 and not self.name.startswith(_CAN_BE_NEGATIVE) else -np.inf, self.perfect

    @property
    def targets(self) -> list[Any]:
        """The functions that a config named for this metric."""
        return getattr(self.function, "targets", [])

    def score(self, rows: Observed, predictions: np.ndarray) -> np.ndarray:
        """Scores of shape (...) for predictions of shape (..., rows, width); NaN where undefined."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            if self.function is not None:
                return self.function(rows, predictions)
            assert self.row_loss is not None
            return rows.mean(self.row_loss(rows, predictions))

    def loss(self, rows: Observed, predictions: np.ndarray) -> np.ndarray:
        """The value to minimise. If the metric is undefined on these rows, the squared error is used instead."""
        score = self.score(rows, predictions)
        if np.isnan(score).all() and np.isnan(self.score(rows, rows.targets)):
            return rows.mean(squared_errors(rows, predictions))
        return self.as_loss(score)

    def as_loss(self, score: np.ndarray) -> np.ndarray:
        """Lower is better, and an undefined score is the worst."""
        return np.where(np.isnan(score), np.inf, -score if self.higher_is_better else score)


def squared_errors(rows: Observed, predictions: np.ndarray) -> np.ndarray:
    """The squared error of each row, summed over the columns of its prediction."""
    return ((predictions - rows.targets) ** 2).sum(axis=-1)
