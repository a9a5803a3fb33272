"""The target as an estimator sees it, and its output brought back to the run's terms."""

from typing import Any, Literal

import numpy as np

from stacklab.core.rows import Features, Rows
from stacklab.learners.scaling import skewness

TargetScale = Literal["as_is", "standardized", "unskewed"]

_POWERS = (1.0, 0.5, 0.0)
_LEAST_SKEW = 0.5


class NumericTarget:
    """`unskewed` takes the square root or the logarithm, whichever makes a target most symmetric, then standardizes."""

    def __init__(self, rows: Rows, scale: TargetScale) -> None:
        self.power = _most_symmetric_power(rows.y) if scale == "unskewed" else 1.0
        self.centre, self.spread = 0.0, 1.0
        if scale != "as_is":
            transformed = self.encode(rows.y)
            self.centre, self.spread = float(transformed.mean()), float(transformed.std()) or 1.0
        self.highest = float(self.encode(rows.y).max())

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        return (_raised(y, self.power) - self.centre) / self.spread

    def output(self, estimator: Any, X: Features) -> np.ndarray:
        return self.decode(np.asarray(estimator.predict(X), dtype=float))

    def decode(self, values: np.ndarray) -> np.ndarray:
        """From (rows,) or (rows, members) to (rows, members, 1)."""
        values = values.reshape(len(values), -1, 1)
        if self.power == 1:
            return values * self.spread + self.centre
        # Undoing the transform would blow up a prediction that is far above every target seen.
        transformed = np.minimum(values, self.highest + 0.5) * self.spread + self.centre
        return np.exp(transformed) if self.power == 0 else np.maximum(transformed, 0) ** (1 / self.power)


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


def _most_symmetric_power(y: np.ndarray) -> float:
    if y.min() < 0 or skewness(y) < _LEAST_SKEW:
        return 1.0
    return min((power for power in _POWERS if power or y.min() > 0), key=lambda power: abs(skewness(_raised(y, power))))


def _raised(y: np.ndarray, power: float) -> np.ndarray:
    return y**power if power else np.log(y)
