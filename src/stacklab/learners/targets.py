"""The target as an estimator sees it, and its output brought back to the run's terms."""

from typing import Any, Literal

import numpy as np

from stacklab.rows import Features, Rows

TargetScale = Literal["as_is", "standardized"]


class NumericTarget:
    def __init__(self, rows: Rows, scale: TargetScale) -> None:
        self.centre, self.spread = 0.0, 1.0
        if scale != "as_is":
            self.centre, self.spread = float(rows.y.mean()), float(rows.y.std()) or 1.0

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        return (y - self.centre) / self.spread

    def output(self, estimator: Any, X: Features) -> np.ndarray:
        return self.decode(np.asarray(estimator.predict(X), dtype=float))

    def decode(self, values: np.ndarray) -> np.ndarray:
        """From (rows,) or (rows, members) to (rows, members, 1)."""
        return values.reshape(len(values), -1, 1) * self.spread + self.centre


class ClassTarget:
    """Knows which of the run's classes the fitting rows have, so that every class gets its column."""

    def __init__(self, rows: Rows) -> None:
        assert rows.classes is not None
        self.classes = rows.classes
        self.present = np.unique(rows.y)

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        """The labels themselves, which a `class_weight` may name; XGBoost takes only 0, 1, 2 and so on."""
        return np.searchsorted(self.present, y) if estimator is None or _needs_codes(estimator) else self.classes[y]

    def output(self, estimator: Any, X: Features) -> np.ndarray:
        if hasattr(estimator, "predict_proba"):
            return self.decode(np.asarray(estimator.predict_proba(X), dtype=float))
        if hasattr(estimator, "decision_function"):
            return self.decode_scores(np.asarray(estimator.decision_function(X), dtype=float))
        return self.decode(np.asarray(estimator.predict(X))[:, None] == self.encode(self.present, estimator))

    def decode(self, proba: np.ndarray) -> np.ndarray:
        """From (rows, present classes) to (rows, 1, classes)."""
        return self._padded(proba / proba.sum(axis=1, keepdims=True), 0.0)

    def decode_scores(self, scores: np.ndarray) -> np.ndarray:
        return self._padded(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, -np.inf)

    def _padded(self, values: np.ndarray, absent: float) -> np.ndarray:
        padded = np.full((len(values), 1, len(self.classes)), absent)
        padded[:, 0, self.present] = values
        return padded


Target = NumericTarget | ClassTarget


def gives_scores(estimator: Any) -> bool:
    """True for a classifier that has decision values but no probabilities."""
    return hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")


def _needs_codes(estimator: Any) -> bool:
    parts = [estimator, *(estimator.get_params().values() if hasattr(estimator, "get_params") else [])]
    return any(kind.__module__.startswith("xgboost.") for part in parts for kind in type(part).__mro__)
