"""The target as one fit's estimator sees it."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

TargetScale = Literal["as_is", "standardized", "unskewed", "plain"]


@dataclass(frozen=True)
class TargetUser:
    """The estimator for which a target is coded."""

    estimator: Any
    searched: Collection[str] = ()
    """The names of its parameters that a study varies."""
    gives_decisions: bool = False
    """Whether its decision values are wanted, though it may have probabilities."""


class Target(ABC):
    """Codes the target for an estimator, and brings the estimator's output back to the task's terms."""

    @property
    def is_constant(self) -> bool:
        """True where the fitting rows leave nothing to learn, and most estimators would refuse them."""
        return False

    @property
    def order(self) -> list[int] | None:
        """If the estimator gives some of a prediction's columns, or gives them in another order, their positions."""
        return None

    @abstractmethod
    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        """What `estimator` is fitted on. With no estimator, always numbers."""

    @abstractmethod
    def as_output(self, y: np.ndarray) -> np.ndarray:
        """What a perfect estimator would give `decode`, with a row for each value."""

    @abstractmethod
    def decode(self, output: np.ndarray) -> np.ndarray:
        """From an estimator's output to the shape (rows, members, width)."""

    @abstractmethod
    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        """The estimator's decoded output for these rows."""

    def adapted(self, estimator: Any) -> Any:
        """The estimator, with any option changed in place that would give its output another meaning."""
        return estimator

    def knows(self, y: np.ndarray) -> np.ndarray:
        """Which of these values can be encoded."""
        return np.ones(len(y), dtype=bool)
