"""The task."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.metrics import Metric, Takes
from stacklab.core.target import TargetScale, TargetUser
from stacklab.core.task import PREDICTION, Task, Usage
from stacklab.data.columns.spelling import caseless_form
from stacklab.tasks.classification.counts import FORMULAS, FromCounts, likeliest
from stacklab.tasks.classification.metrics import METRICS, OF_CALIBRATION, average_precision
from stacklab.tasks.classification.target import (
    ROUNDING_IN_PROBABILITIES,
    ClassTarget,
    DecisionTarget,
    takes_any_coding,
)

_MOST_LEADING_CLASSES = 5
_ROUNDING_IN_FILES = 0.0101


@dataclass(frozen=True, eq=False)
class Classification(Task):
    """`y` holds positions in `labels`, which are the whole dataset's, so that a subset has every class's column."""

    name: ClassVar = "classification"
    metrics: ClassVar = METRICS
    usage: ClassVar = Usage(
        block=name,
        meta_learners=("greedy", "logistic", "mlr"),
        passthrough_meta_learners=("logistic", "mlr", "xgboost"),
        has_classes=True,
    )
    output_name: ClassVar = "proba"
    point_prediction: ClassVar = "label"

    labels: np.ndarray
    positive: int = 1
    """The position of the positive class, if there are two classes."""
    cut: float | None = None
    """The probability from which the positive class is the answer. With None, the likeliest class is the answer."""
    on_a_tie: int = 0
    """The position of the class that wins when two are equally likely. It is the negative class."""

    def __str__(self) -> str:
        return f"{self.width} classes"

    @property
    def positive_column(self) -> int | None:
        return self.positive if self.width == 2 else None

    @property
    def positive_label(self) -> str | None:
        return str(self.labels[self.positive]) if self.width == 2 else None

    @property
    def optional_metrics(self) -> tuple[Metric, ...]:
        return OF_CALIBRATION if self.width == 2 else ()

    def with_positive(self, label: object) -> Self:
        if self.width != 2:
            return super().with_positive(label)
        if label is None:
            return replace(self, positive=1, on_a_tie=0)
        texts = self.label_texts or []
        found = [n for n, own in enumerate(self.labels.tolist()) if label in (own, texts[n])]
        found = found or [n for n, text in enumerate(texts) if text.casefold() == str(label).casefold()]
        if len(found) != 1:
            raise unknown_name("positive class", label, texts)
        return replace(self, positive=found[0], on_a_tie=1 - found[0])

    def with_cut(self, cut: float) -> Self:
        return replace(self, cut=cut)

    def target(self, y: np.ndarray, scale: TargetScale = "as_is", user: TargetUser | None = None) -> ClassTarget:
        present = np.unique(y)
        if user and user.gives_decisions:
            return DecisionTarget(self.labels, present)
        # Every library takes the second of two classes to be positive.
        is_reversed = self.positive_column == 0 and user is not None and takes_any_coding(user)
        return ClassTarget(self.labels, present[::-1].copy() if is_reversed else present)

    def answers(self, predictions: np.ndarray) -> pd.DataFrame:
        table = super().answers(predictions)
        table.insert(0, PREDICTION, self.scored_as(predictions, "label"))
        return table

    def scored_as(self, predictions: np.ndarray, takes: Takes) -> np.ndarray:
        if takes == "value":
            raise StacklabError("It takes a value, which is for numbers, but this is classification.")
        if takes == "label" and self.cut is not None:
            return self.labels[np.where(predictions[:, self.positive] >= self.cut, self.positive, 1 - self.positive)]
        if takes == "label":
            return self.labels[likeliest(predictions, 0 if self.on_a_tie else None)]
        return predictions[:, self.positive] if self.width == 2 else predictions

    def explained(self, predictions: np.ndarray) -> np.ndarray:
        return pd.Index(self.labels).get_indexer(self.scored_as(predictions, "label"))

    def values(self, y: np.ndarray) -> np.ndarray:
        return self.labels[y]

    def targets(self, y: np.ndarray) -> np.ndarray:
        return np.eye(self.width)[y]

    def coded(self, observed: pd.DataFrame) -> np.ndarray:
        """Another file may spell a class in another letter case."""
        own, (codes, found) = self.label_texts or [], pd.factorize(observed["y"].astype(str))
        places = {caseless_form(text): n for n, text in enumerate(own)} | {text: n for n, text in enumerate(own)}
        known = [places.get(text, places.get(caseless_form(text))) for text in found]
        if None in known:
            raise StacklabError(f"The class '{found[known.index(None)]}' is none of {', '.join(own)}.")
        return np.array(known, dtype=int)[codes]

    def leading_targets(self, y: np.ndarray) -> np.ndarray:
        counts = np.bincount(y, minlength=self.width)
        commonest = [likeliest(counts, self.positive)] if self.width == 2 else np.argsort(-counts, kind="stable")
        return (y[:, None] == commonest[:_MOST_LEADING_CLASSES]).astype(float)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """The positive class is the last, so that no partition depends on how two labels sort."""
        return 1 - y if self.positive_column == 0 else y

    def flaws(self, predictions: np.ndarray) -> tuple[np.ndarray, str]:
        outside = (np.abs(predictions - 0.5) > 0.5 + ROUNDING_IN_PROBABILITIES).any(axis=1)
        wrong_sum = np.abs(predictions.sum(axis=1) - 1) > _ROUNDING_IN_FILES
        return outside | wrong_sum, "probabilities must lie between 0 and 1, and sum to 1"

    def tidied(self, predictions: np.ndarray) -> np.ndarray:
        return np.maximum(predictions, 0) / np.maximum(predictions, 0).sum(axis=1, keepdims=True)

    def as_features(self, predictions: np.ndarray) -> np.ndarray:
        return probability_features(predictions)

    def quickened(self, metric: Metric) -> Metric:
        if self.positive_column is None:
            return metric
        if metric.name == "average_precision":
            return replace(metric, function=average_precision)
        formula = FORMULAS.get(metric.name)
        return replace(metric, function=FromCounts(formula), of_counts=formula) if formula else metric


def probability_features(proba: np.ndarray) -> np.ndarray:
    """From (rows, members, classes) to a matrix. Of two classes only the second is kept: the first adds nothing."""
    return (proba[:, :, 1:] if proba.shape[2] == 2 else proba).reshape(len(proba), -1)


TASK = Classification
