"""The target as one fit's estimator sees it."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

TargetScale = Literal["as_is", "standardized", "unskewed", "plain"]


@dataclass(frozen=True)
class TargetUser:
    """What the coding of a target needs to know about the estimator that will be fitted on it."""

    estimator: Any
    searched: Collection[str] = ()
    """The names of its parameters that a study varies."""
    gives_decisions: bool = False
    """Whether to take its decision values even if it has probabilities."""


class Examples(NamedTuple):
    """What an estimator is fitted on."""

    X: Any
    y: np.ndarray
    origin: np.ndarray | None = None
    """The row that each example comes from, unless each row is one example."""
    is_known: np.ndarray | None = None
    """Which of them have a target. The others are there only to be predicted."""


class Target(ABC):
    """Encodes the target for an estimator, and decodes the estimator's output into the task's predictions."""

    @property
    def is_constant(self) -> bool:
        """True if the fitting rows leave nothing to learn. Most estimators would refuse such rows."""
        return False

    @property
    def order(self) -> list[int] | None:
        """The positions of the estimator's output columns in a prediction, or None if it gives them all in order."""
        return None

    @abstractmethod
    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        """The values that `estimator` is fitted on. If no estimator is given, they are always numbers."""

    @abstractmethod
    def as_output(self, y: np.ndarray) -> np.ndarray:
        """The output that a perfect estimator would give for these values, in the form that `decode` takes."""

    @abstractmethod
    def decode(self, output: np.ndarray) -> np.ndarray:
        """Turn an estimator's output into predictions of shape (rows, members, width)."""

    @abstractmethod
    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        """The estimator's decoded output for these rows."""

    def examples(self, X: Any, y: np.ndarray, estimator: Any) -> Examples:
        """X is a copy, since an estimator may overwrite it."""
        return Examples(X.copy(), self.encode(y, estimator))

    def adapted(self, estimator: Any) -> Any:
        """The estimator as it has to be for `output` to understand it. It may be changed in place."""
        return estimator

    def knows(self, y: np.ndarray) -> np.ndarray:
        """Which of these values can be encoded."""
        return np.ones(len(y), dtype=bool)
