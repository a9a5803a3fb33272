"""What is predicted. All that differs between the tasks is behind these two interfaces."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.metrics import Metric, Takes

PREDICTION = "prediction"
TargetScale = Literal["as_is", "standardized", "unskewed", "plain"]


class Target(ABC):
    """The target as one fit's estimator sees it, and that estimator's output brought back to the task's terms."""

    is_constant = False
    """True where the fitting rows leave nothing to learn, and most estimators would refuse them."""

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


@dataclass(frozen=True, eq=False)
class Task(ABC):
    """A prediction is `width` numbers. `y` is the target in the task's own coding, as `Rows` holds it."""

    name: ClassVar[str]
    estimator_type: ClassVar[str] = "regressor"
    """What scikit-learn calls an estimator for it."""
    metrics: ClassVar[tuple[Metric, ...]]
    """Those that every run reports, the default first."""
    meta_learners: ClassVar[tuple[str, ...]]
    """The usual ones, the default first."""
    passthrough_meta_learners: ClassVar[tuple[str, ...]]
    member_outputs: ClassVar[tuple[str, ...]] = ("proba",)
    has_residuals: ClassVar[bool] = False
    learners: ClassVar[tuple[str, ...]] = ()
    """Its default ones, if the usual ones do not serve it."""
    output_name: ClassVar[str] = PREDICTION
    """What a file of predictions calls their columns."""
    point_prediction: ClassVar[Takes] = "value"
    """What an estimator's `predict` gives a metric."""

    labels: np.ndarray | None = None
    """What tells the columns of a prediction apart, if it has several."""

    def __str__(self) -> str:
        return self.name

    @property
    def width(self) -> int:
        return 1 if self.labels is None else len(self.labels)

    @property
    def label_texts(self) -> list[str] | None:
        return None if self.labels is None else [str(label) for label in self.labels]

    @property
    def positive_column(self) -> int | None:
        """Where there are two classes, the position of the one of interest."""
        return None

    @property
    def positive_label(self) -> str | None:
        return None if self.positive_column is None else (self.label_texts or [])[self.positive_column]

    def with_positive(self, label: object) -> Self:
        """With this class as the one of interest; None is the default."""
        if label is not None:
            raise StacklabError(f"data.positive is for a target of two classes, and this is {self}.")
        return self

    def with_cut(self, cut: float) -> Self:
        """Such that its `answers` decide at this threshold."""
        raise NotImplementedError

    def likeliest(self, predictions: np.ndarray) -> np.ndarray:
        """For predictions of classes, of shape (..., width), the position of each one's answer."""
        return predictions.argmax(axis=-1)

    def columns(self, name: str) -> list[str]:
        """The names of a member's or a method's columns in a table of predictions."""
        return [name] if self.labels is None else [f"{name}:{label}" for label in self.labels]

    def metric(self, name: str | None = None) -> Metric:
        """One of its own metrics by name, or the default."""
        own = {metric.name: metric for metric in self.metrics}
        if name is None or name in own:
            return own[name] if name else self.metrics[0]
        self.refuse_metric_of_another(name)
        raise unknown_name("metric", name, own)

    def refuse_metric_of_another(self, name: str) -> None:
        for other in Task.__subclasses__():
            if any(metric.name == name for metric in other.metrics):
                own = ", ".join(metric.name for metric in self.metrics)
                raise StacklabError(f"The metric '{name}' is for {other.name}, but this is {self.name}. Use: {own}.")

    @abstractmethod
    def target(self, y: np.ndarray, scale: TargetScale = "as_is") -> Target:
        """The coding for a fit on these values."""

    @abstractmethod
    def answers(self, predictions: np.ndarray) -> pd.DataFrame:
        """What a saved model gives its user, from predictions of shape (rows, width)."""

    @abstractmethod
    def scored_as(self, predictions: np.ndarray, takes: Takes) -> np.ndarray:
        """Predictions of shape (rows, width) as a function like those of `sklearn.metrics` takes them."""

    def values(self, y: np.ndarray) -> np.ndarray:
        """The target as the user wrote it."""
        return y

    def targets(self, y: np.ndarray) -> np.ndarray:
        """The perfect predictions, of shape (rows, width)."""
        return np.repeat(y[:, None], self.width, axis=1)

    def perfect(self, values: pd.Series) -> np.ndarray:
        """The same, from the column `y` of a table of predictions."""
        return self.targets(values.to_numpy(float))

    def leading_targets(self, y: np.ndarray) -> np.ndarray:
        """A few columns of numbers that stand for the target where features are made from it."""
        return y[:, None]

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """For each row, a whole number whose shares every fold should keep."""
        return None

    def flaws(self, predictions: np.ndarray) -> tuple[np.ndarray, str]:
        """Which rows of these finite numbers are no predictions, and why."""
        return np.zeros(len(predictions), dtype=bool), ""

    def tidied(self, predictions: np.ndarray) -> np.ndarray:
        """Predictions from elsewhere, as a member of ours would give them."""
        return predictions

    def as_features(self, predictions: np.ndarray) -> np.ndarray:
        """From (rows, members, width) to a matrix, without the columns that follow from others."""
        return predictions.reshape(len(predictions), -1)

    def calibrates(self, estimator: Any, asked: bool = False) -> bool:
        """Whether this estimator's output goes through a calibration before it is a member."""
        return False
