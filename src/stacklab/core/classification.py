"""Predicting a class, as a probability for each."""

import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from stacklab.core import counts
from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.metrics import Metric, Takes, squared_errors
from stacklab.core.task import PREDICTION, Target, TargetScale, Task

if TYPE_CHECKING:
    from stacklab.core.rows import Rows

SMALLEST_PROBABILITY = 1e-15
_MOST_LEADING_CLASSES = 5
_ROUNDING_IN_PROBABILITIES = 1e-6
_ROUNDING_IN_FILES = 0.0101
_KNOWN_PACKAGES = ("sklearn.", "xgboost.", "lightgbm.", "catboost.", "stacklab.learners.")
NAMES_A_CLASS = ("class_names", "class_prior", "priors", "pos_label", "constant", "scoring")
"""The ends of the names of parameters that can speak of classes, but for their weights."""


def log_losses(rows: "Rows", proba: np.ndarray) -> np.ndarray:
    of_true_class = proba[..., np.arange(len(rows)), rows.y]
    return -np.log(np.clip(of_true_class, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))


def _mistakes(rows: "Rows", proba: np.ndarray) -> np.ndarray:
    return (rows.task.likeliest(proba) != rows.y).astype(float)


def _accuracy(rows: "Rows", proba: np.ndarray) -> np.ndarray:
    return rows.mean(1 - _mistakes(rows, proba))


def _roc_auc(rows: "Rows", proba: np.ndarray) -> np.ndarray:
    y, weight = rows.y, rows.weight_or_ones
    classes = [1] if proba.shape[-1] == 2 else range(proba.shape[-1])
    areas = [np.apply_along_axis(_area, -1, proba[..., c], weight * (y == c), weight * (y != c)) for c in classes]
    return np.mean(areas, axis=0)


def _area(score: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    """The weighted share of (positive, negative) pairs in the right order; a tie counts half."""
    _, level = np.unique(score, return_inverse=True)
    positives, negatives = np.bincount(level, positive), np.bincount(level, negative)
    return positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum())


def average_precision(rows: "Rows", proba: np.ndarray) -> np.ndarray:
    """Of the positive class of two."""
    return np.apply_along_axis(_mean_precision, -1, proba[..., rows.task.positive_column], *counts.class_weights(rows))


def _mean_precision(score: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    _, level = np.unique(-score, return_inverse=True)
    found, flagged = np.bincount(level, positive), np.bincount(level, positive + negative).cumsum()
    return found @ (found.cumsum() / np.where(flagged > 0, flagged, 1)) / (found.sum() or 1)


@dataclass(frozen=True, eq=False)
class Classification(Task):
    """`y` holds positions in `labels`, which are the whole dataset's, so that a subset has every class's column."""

    name: ClassVar = "classification"
    estimator_type: ClassVar = "classifier"
    metrics: ClassVar = (
        Metric("log_loss", "log loss", "proba", row_loss=log_losses),
        Metric(
            "accuracy",
            "accuracy",
            "label",
            True,
            perfect=1.0,
            function=_accuracy,
            row_loss=_mistakes,
            of_counts=counts.accuracy,
        ),
        Metric("roc_auc", "ROC AUC", "proba", True, perfect=1.0, function=_roc_auc),
        Metric("brier", "Brier score", "proba", row_loss=squared_errors),
    )
    meta_learners: ClassVar = ("greedy", "logistic", "mlr")
    passthrough_meta_learners: ClassVar = ("logistic", "mlr", "xgboost")
    member_outputs: ClassVar = ("proba", "label")
    output_name: ClassVar = "proba"
    point_prediction: ClassVar = "label"

    labels: np.ndarray
    positive: int = 1
    """Of two classes, the position of the one of interest."""
    cut: float | None = None
    """The probability of it from which on it is the answer. With None, the likeliest class is."""
    on_a_tie: int = 0
    """Of two classes that are equally likely, the position of the answer: the one that is not of interest."""

    def __str__(self) -> str:
        return f"{self.width} classes"

    @property
    def positive_column(self) -> int | None:
        return self.positive if self.width == 2 else None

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

    def likeliest(self, predictions: np.ndarray) -> np.ndarray:
        return 1 - predictions[..., ::-1].argmax(axis=-1) if self.on_a_tie else predictions.argmax(axis=-1)

    def target(self, y: np.ndarray, scale: TargetScale = "as_is") -> "ClassTarget":
        return ClassTarget(self.labels, y)

    def answers(self, predictions: np.ndarray) -> pd.DataFrame:
        table = pd.DataFrame(predictions, columns=self.columns(self.output_name), dtype=float)
        table.insert(0, PREDICTION, self.scored_as(predictions, "label"))
        return table

    def scored_as(self, predictions: np.ndarray, takes: Takes) -> np.ndarray:
        if takes == "value":
            raise StacklabError("It takes a value, which is for regression, but this is classification.")
        if takes == "label" and self.cut is not None:
            return self.labels[np.where(predictions[:, self.positive] >= self.cut, self.positive, 1 - self.positive)]
        if takes == "label":
            return self.labels[self.likeliest(predictions)]
        return predictions[:, self.positive] if self.width == 2 else predictions

    def values(self, y: np.ndarray) -> np.ndarray:
        return self.labels[y]

    def targets(self, y: np.ndarray) -> np.ndarray:
        return np.eye(self.width)[y]

    def perfect(self, values: pd.Series) -> np.ndarray:
        return (values.astype(str).to_numpy()[:, None] == np.array(self.label_texts, dtype=object)).astype(float)

    def leading_targets(self, y: np.ndarray) -> np.ndarray:
        counts = np.bincount(y, minlength=self.width)
        commonest = [self.likeliest(counts)] if self.width == 2 else np.argsort(-counts, kind="stable")
        return (y[:, None] == commonest[:_MOST_LEADING_CLASSES]).astype(float)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """The positive class is the last, so that no partition depends on how two labels sort."""
        return 1 - y if self.positive_column == 0 else y

    def flaws(self, predictions: np.ndarray) -> tuple[np.ndarray, str]:
        outside = (np.abs(predictions - 0.5) > 0.5 + _ROUNDING_IN_PROBABILITIES).any(axis=1)
        wrong_sum = np.abs(predictions.sum(axis=1) - 1) > _ROUNDING_IN_FILES
        return outside | wrong_sum, "probabilities must lie between 0 and 1, and sum to 1"

    def tidied(self, predictions: np.ndarray) -> np.ndarray:
        return np.maximum(predictions, 0) / np.maximum(predictions, 0).sum(axis=1, keepdims=True)

    def as_features(self, predictions: np.ndarray) -> np.ndarray:
        return probability_features(predictions)

    def calibrates(self, estimator: Any, asked: bool = False) -> bool:
        return asked or gives_scores(estimator)


class ClassTarget(Target):
    """Knows which of the run's classes the fitting rows have, so that every class gets its column.

    `present` has their positions, in the order in which the estimator has them.
    """

    def __init__(self, classes: np.ndarray, y: np.ndarray) -> None:
        self.classes = classes
        self.present = np.unique(y)

    @property
    def is_constant(self) -> bool:  # type: ignore[override]
        return len(self.present) == 1

    @property
    def is_reversed(self) -> bool:
        return bool(self.present[0] > self.present[-1])

    def reversed(self) -> "ClassTarget":
        """For a positive class that sorts first, since every library takes the second of two to be positive."""
        other = copy.copy(self)
        other.present = self.present[::-1].copy()
        return other

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        """The labels themselves, which a `class_weight` may name, unless the estimator expects 0, 1, 2 and so on."""
        if self.is_reversed:
            return 1 - y
        as_codes = estimator is None or any(map(self._expects_codes, parts_of(estimator)))
        return np.searchsorted(self.present, y) if as_codes else self.classes[y]

    def adapted(self, estimator: Any) -> Any:
        """One against one, an SVM has a decision value for each pair of classes, and not for each class."""
        for part in parts_of(estimator):
            if getattr(part, "__dict__", {}).get("decision_function_shape") == "ovo":
                part.decision_function_shape = "ovr"
        if self.is_reversed:
            given = {name: own for name, own in estimator.get_params().items() if _weighs_classes(name, own)}
            estimator.set_params(**{name: self._reversed_weights(weights) for name, weights in given.items()})
        return estimator

    def _reversed_weights(self, weights: Any) -> Any:
        """A list is in the order of the labels. A dict names them, or else their positions."""
        if not isinstance(weights, dict):
            return list(weights)[::-1]
        labels = self.classes.tolist()
        names = labels if set(weights) <= set(labels) else [0, 1]
        codes = dict(zip(names, (1, 0), strict=True))
        return dict(sorted(((codes.get(name, name), w) for name, w in weights.items()), key=lambda pair: str(pair[0])))

    def as_output(self, y: np.ndarray) -> np.ndarray:
        return (y[:, None] == self.present).astype(float)

    def knows(self, y: np.ndarray) -> np.ndarray:
        return np.isin(y, self.present)

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        """Decision values come as they are, with minus infinity for a class that the fit never saw."""
        if self.is_constant:
            return self._padded(np.ones((X.shape[0], 1)), -np.inf if gives_scores(estimator) else 0.0)
        if hasattr(estimator, "predict_proba"):
            return self.decode(np.asarray(estimator.predict_proba(X, **options), dtype=float), self._columns(estimator))
        if hasattr(estimator, "decision_function"):
            return self.decision_values(estimator, X)
        return self.decode(self.decided(estimator, X)[:, None] == self.present)

    def decision_values(self, estimator: Any, X: Any) -> np.ndarray:
        scores = np.asarray(estimator.decision_function(X), dtype=float)
        by_class = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        return self._padded(by_class, -np.inf, self._columns(estimator))

    def decided(self, estimator: Any, X: Any) -> np.ndarray:
        """The position in `classes` of what the estimator itself predicts."""
        if self.is_constant:
            return np.repeat(self.present, X.shape[0])
        found = pd.Index(self.encode(self.present, estimator)).get_indexer(np.ravel(estimator.predict(X)))
        if (found < 0).any():
            raise ValueError("It predicted a label that it was not fitted on.")
        return self.present[found]

    def decode(self, output: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        """From (rows, present classes), or from the second one's probability alone."""
        proba = np.column_stack([1 - output, output]) if output.ndim == 1 else output
        if (proba < -_ROUNDING_IN_PROBABILITIES).any():
            raise ValueError("Its probabilities are not all between 0 and 1.")
        return self._padded(np.maximum(proba, 0) / proba.sum(axis=1, keepdims=True), 0.0, columns)

    def _columns(self, estimator: Any) -> np.ndarray:
        """The classes of its output. One that is frozen, or does not sort them, says which they are."""
        own = np.ravel(getattr(estimator, "classes_", []))
        if np.array_equal(own, self.encode(self.present, estimator)):
            return self.present
        found = pd.Index(self.classes).get_indexer(own)
        return found if len(found) and (found >= 0).all() else self.present

    def _padded(self, values: np.ndarray, absent: float, columns: np.ndarray | None = None) -> np.ndarray:
        columns = self.present if columns is None else columns
        if values.shape[1:] != columns.shape:
            raise ValueError(f"Its output has the shape {values.shape}, for {len(columns)} classes.")
        padded = np.full((len(values), 1, len(self.classes)), absent)
        padded[:, 0, columns] = values
        return padded

    def _expects_codes(self, part: Any) -> bool:
        """XGBoost takes nothing else. And scikit-learn's stacks pass codes, so a `class_weight` may name those."""
        weights = getattr(part, "__dict__", {}).get("class_weight")
        names_codes = isinstance(weights, dict) and not set(weights) <= set(self.classes.tolist())
        return names_codes or any(kind.__module__.startswith("xgboost.") for kind in type(part).__mro__)


class DecisionTarget(ClassTarget):
    """For a study whose metric takes the estimator's own decision values."""

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        return self.decision_values(estimator, X)


def takes_any_coding(estimator: Any) -> bool:
    """Whether it is known to read nothing into the labels, so that it can be fitted on codes in any order."""
    classes = [type(part) for part in parts_of(estimator) if hasattr(part, "fit")]
    if not all(kind.__module__.startswith(_KNOWN_PACKAGES) and "frozen" not in kind.__module__ for kind in classes):
        return False
    return not any(name.endswith(NAMES_A_CLASS) and own is not None for name, own in estimator.get_params().items())


def _weighs_classes(name: str, value: Any) -> bool:
    return name.endswith(("class_weight", "class_weights")) and isinstance(value, dict | list | tuple)


def probability_features(proba: np.ndarray) -> np.ndarray:
    """From (rows, members, classes) to a matrix. Of two classes only the second is kept: the first adds nothing."""
    return (proba[:, :, 1:] if proba.shape[2] == 2 else proba).reshape(len(proba), -1)


def gives_scores(estimator: Any) -> bool:
    """True for a classifier that has decision values but no probabilities."""
    return hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")


def parts_of(estimator: Any) -> list[Any]:
    """Itself and the values of its parameters, among which are the steps of a Pipeline."""
    return [estimator, *(estimator.get_params().values() if hasattr(estimator, "get_params") else [])]
