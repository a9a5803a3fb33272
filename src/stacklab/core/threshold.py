"""What the second stage needs of a decision threshold. Only a task with two classes has one."""

from typing import Protocol

import numpy as np

from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows


class Threshold(Protocol):
    @property
    def cut(self) -> float:
        """The threshold, if it is fixed."""

    @property
    def tuned_by(self) -> Metric | None:
        """The metric that chooses the threshold, if it is not fixed."""

    def choose(self, rows: Rows, proba: np.ndarray, *, in_full: bool = False) -> float:
        """The cut for these predictions of these rows."""

    def applied_to(self, metric: Metric) -> Metric:
        """The metric as trials and meta-learners use it, with each candidate at its own cut."""


def decided(rows: Rows, proba: np.ndarray, cut: float | np.ndarray) -> np.ndarray:
    """All the probability on the class that is decided for. `cut` may differ by row."""
    positive = rows.task.positive_column
    assert positive is not None
    return np.eye(2)[np.where(proba[:, positive] >= cut, positive, 1 - positive)]
