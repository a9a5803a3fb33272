"""The interface of a task, such as regression. It has four small parts, whose defaults suit a target of one number."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.metrics import Metric, Takes
from stacklab.core.target import Target, TargetScale, TargetUser

PREDICTION = "prediction"


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a prediction looks like. The prediction for one row is `width` numbers."""

    output_name: ClassVar[str] = PREDICTION
    """The name of the prediction's columns in an output file."""

    labels: np.ndarray | None = None
    """The label of each column of a prediction, such as the classes. It is None for a single column."""

    @property
    def width(self) -> int:
        return 1 if self.labels is None else len(self.labels)

    @property
    def label_texts(self) -> list[str] | None:
        return None if self.labels is None else [str(label) for label in self.labels]

    def columns(self, name: str) -> list[str]:
        """The names of a member's or a method's columns in a table of predictions."""
        return [name] if self.labels is None else [f"{name}:{label}" for label in self.label_texts or []]

    def answers(self, predictions: np.ndarray) -> pd.DataFrame:
        """The table that a saved model returns, made from predictions of shape (rows, width)."""
        return pd.DataFrame(predictions, columns=self.columns(self.output_name), dtype=float)

    def explained(self, predictions: np.ndarray) -> np.ndarray:
        """For each row, the position of the one number in its prediction that `--explain` is about."""
        return np.full(len(predictions), self.width // 2)

    def as_features(self, predictions: np.ndarray) -> np.ndarray:
        """Flatten (rows, members, width) to a matrix, leaving out columns that follow from the others."""
        return predictions.reshape(len(predictions), -1)

    def flaws(self, predictions: np.ndarray) -> tuple[np.ndarray, str]:
        """A mask of the rows that are finite but not valid predictions, and the reason."""
        return np.zeros(len(predictions), dtype=bool), ""

    def tidied(self, predictions: np.ndarray) -> np.ndarray:
        """Predictions that were made elsewhere, brought into the form that our own members give."""
        return predictions


class Outcomes(Predictions, ABC):
    """What was observed. `y` is the target in the task's own coding, as `Rows` holds it."""

    @abstractmethod
    def target(self, y: np.ndarray, scale: TargetScale = "as_is", user: TargetUser | None = None) -> Target:
        """How to encode the target for a fit on these values."""

    def values(self, y: np.ndarray) -> np.ndarray:
        """The target as the user wrote it."""
        return y

    def targets(self, y: np.ndarray) -> np.ndarray:
        """The perfect predictions, of shape (rows, width)."""
        return np.repeat(y[:, None], self.width, axis=1)

    def target_weights(self, y: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        """How much each number of `targets` counts, beside its row's weight. One that is unknown has 0."""
        return np.ones((len(y), self.width))

    def observed(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """The columns that hold the target in a stored table of predictions. The first is `y`."""
        return {"y": self.values(y)}

    def coded(self, observed: pd.DataFrame) -> np.ndarray:
        """The target, from a table that has the columns of `observed`."""
        return observed["y"].to_numpy(float)

    def examples_a_row(self, estimator: Any) -> float:
        """About how many rows this estimator is fitted on for each row of the table."""
        return 1.0

    def leading_targets(self, y: np.ndarray) -> np.ndarray:
        """A few numeric columns that represent the target, for steps such as target encoding."""
        return y[:, None]

    def strata(self, y: np.ndarray) -> np.ndarray | None:
        """For each row, the number of the stratum by which folds are balanced. None means no stratification."""
        return None


class Scoring:
    """How predictions are judged."""

    metrics: ClassVar[tuple[Metric, ...]]
    """The metrics that every run reports. The first is the default."""
    point_prediction: ClassVar[Takes] = "value"
    """The kind of prediction that an estimator's `predict` returns."""

    @property
    def optional_metrics(self) -> tuple[Metric, ...]:
        """Those of its own metrics that a run reports only if `extra_metrics` names them."""
        return ()

    def metric(self, name: str | None = None) -> Metric:
        """One of its own metrics by name, or the default."""
        own = {metric.name: metric for metric in self.metrics}
        if name is not None and name not in own:
            raise unknown_name("metric", name, own)
        return own[name] if name else self.metrics[0]

    def scored_as(self, predictions: np.ndarray, takes: Takes) -> np.ndarray:
        """Convert predictions of shape (rows, width) to the form that a function of `sklearn.metrics` takes."""
        if takes != "value":
            raise StacklabError(f"It takes a {takes}, which is for classes, but this is {self}.")
        return predictions[:, 0] if predictions.shape[1] == 1 else predictions

    def quickened(self, metric: Metric) -> Metric:
        """A faster version of one of scikit-learn's scorers, or the same metric if the task has none."""
        return metric


class PositiveClass:
    """For a target of two classes, of which one is of interest. Every other task keeps these defaults."""

    @property
    def positive_column(self) -> int | None:
        return None

    @property
    def positive_label(self) -> str | None:
        return None

    def with_positive(self, label: object) -> Self:
        """The task with this class as the positive one. None chooses the default."""
        if label is not None:
            raise StacklabError(f"data.positive is for a target of two classes, and this is {self}.")
        return self

    def with_cut(self, cut: float) -> Self:
        """The task with this threshold applied in its `answers`."""
        raise StacklabError(f"A threshold is for a target of two classes, and this is {self}.")


@dataclass(frozen=True)
class Usage:
    """How a config chooses a task, and which learners and meta-learners go with it."""

    block: str
    """The key under which a learner's or a meta-learner's definition has its estimator for this task."""
    meta_learners: tuple[str, ...]
    """The usual meta-learners. The first is the default."""
    borrowed_block: str | None = None
    """The block that serves a learner which has none for this task."""
    passthrough_meta_learners: tuple[str, ...] = ()
    learners: tuple[str, ...] = ()
    """The default learners, if the general defaults cannot do this task."""
    implied_by: str | None = None
    """A `data.` key that only this task has, and that therefore chooses it."""
    has_classes: bool = False
    has_residuals: bool = False
    """Whether the target minus the prediction is one number, from which an interval can be made."""

    def block_in(self, definition: Mapping[str, Any]) -> str:
        """The block of this learner's definition that serves the task."""
        borrows = definition.get(self.block) is None and definition.get(self.borrowed_block or "") is not None
        return str(self.borrowed_block) if borrows else self.block


class Task(Outcomes, Scoring, PositiveClass):
    """A subclass has at least a `name`, a `usage`, `metrics` and a `target`."""

    name: ClassVar[str]
    """The name of the task's folder."""
    usage: ClassVar[Usage]

    def __str__(self) -> str:
        return self.name

    def filled_in(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """An estimator's arguments, with values in place of the task's placeholders.

        If the estimator has to be fitted once for each column of a prediction, the list has each fit's own arguments.
        """
        return arguments, []
