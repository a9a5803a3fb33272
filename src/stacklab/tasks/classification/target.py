"""The classes as one fit's estimator sees them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stacklab.core.estimators import gives_scores, parts_of
from stacklab.core.target import Target, TargetUser

ROUNDING_IN_PROBABILITIES = 1e-6
_KNOWN_PACKAGES = ("sklearn.", "xgboost.", "lightgbm.", "catboost.", "stacklab.learners.estimators")
_NAMES_A_CLASS = ("class_names", "class_prior", "priors", "pos_label", "constant", "scoring")
"""Endings of the names of parameters whose values can name a class. Class weights are handled separately."""


@dataclass(frozen=True, eq=False)
class ClassTarget(Target):
    """Knows which of the run's classes the fitting rows have, so that every class gets its column.

    `present` has their positions, in the order in which the estimator has them.
    """

    classes: np.ndarray
    present: np.ndarray

    @property
    def order(self) -> list[int]:
        return self.present.tolist()

    @property
    def is_constant(self) -> bool:
        return len(self.present) == 1

    @property
    def is_reversed(self) -> bool:
        return bool(self.present[0] > self.present[-1])

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        """The labels themselves, which a `class_weight` may name, unless the estimator expects 0, 1, 2 and so on."""
        if self.is_reversed:
            return 1 - y
        as_codes = estimator is None or any(map(self._expects_codes, parts_of(estimator)))
        return np.searchsorted(self.present, y) if as_codes else self.classes[y]

    def adapted(self, estimator: Any) -> Any:
        """Make an SVM give one decision value for each class, and not one for each pair of classes."""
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
        if (proba < -ROUNDING_IN_PROBABILITIES).any():
            raise ValueError("Its probabilities are not all between 0 and 1.")
        return self._padded(np.maximum(proba, 0) / proba.sum(axis=1, keepdims=True), 0.0, columns)

    def _columns(self, estimator: Any) -> np.ndarray:
        """The classes of the estimator's output columns.

        A frozen estimator, or one that does not sort them, names them.
        """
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
        """Whether the estimator needs classes coded as 0, 1, 2 and so on.

        XGBoost takes nothing else. scikit-learn's stacks pass such codes too, so a `class_weight` may name them.
        """
        weights = getattr(part, "__dict__", {}).get("class_weight")
        names_codes = isinstance(weights, dict) and not set(weights) <= set(self.classes.tolist())
        return names_codes or any(kind.__module__.startswith("xgboost.") for kind in type(part).__mro__)


class DecisionTarget(ClassTarget):
    """For a study whose metric takes the estimator's own decision values."""

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        return self.decision_values(estimator, X)


def takes_any_coding(user: TargetUser) -> bool:
    """Whether the estimator is known to treat all labels alike, so that the order of their codes does not matter."""
    estimator = user.estimator
    if any(name.endswith(_NAMES_A_CLASS) for name in user.searched):
        return False
    classes = [type(part) for part in parts_of(estimator) if hasattr(part, "fit")]
    if not all(kind.__module__.startswith(_KNOWN_PACKAGES) and "frozen" not in kind.__module__ for kind in classes):
        return False
    return not any(name.endswith(_NAMES_A_CLASS) and own is not None for name, own in estimator.get_params().items())


def _weighs_classes(name: str, value: Any) -> bool:
    return name.endswith(("class_weight", "class_weights")) and isinstance(value, dict | list | tuple)
