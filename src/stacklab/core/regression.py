"""Predicting a number."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.core.metrics import Metric, Takes, squared_errors
from stacklab.core.scales import plain_units, rounding_noise, spread_of
from stacklab.core.task import PREDICTION, Target, TargetScale, Task

if TYPE_CHECKING:
    from stacklab.core.rows import Rows

_POWERS = (1.0, 0.5, 0.0)
_LEAST_SKEW = 0.5


def _rmse(rows: "Rows", predictions: np.ndarray) -> np.ndarray:
    return np.sqrt(rows.mean(squared_errors(rows, predictions)))


def _absolute_errors(rows: "Rows", predictions: np.ndarray) -> np.ndarray:
    return np.abs(predictions[..., 0] - rows.y)


def _r2(rows: "Rows", predictions: np.ndarray) -> np.ndarray:
    variance = rows.mean((rows.y - rows.mean(rows.y)) ** 2)
    counted = rows.y if rows.weight is None else rows.y[rows.weight > 0]
    varies = len(counted) and np.ptp(counted) > rounding_noise(counted)
    return 1 - rows.mean(squared_errors(rows, predictions)) / (variance if varies else np.nan)


@dataclass(frozen=True, eq=False)
class Regression(Task):
    name: ClassVar = "regression"
    metrics: ClassVar = (
        Metric("rmse", "RMSE", "value", function=_rmse, row_loss=squared_errors),
        Metric("mse", "MSE", "value", row_loss=squared_errors),
        Metric("mae", "MAE", "value", row_loss=_absolute_errors),
        Metric("r2", "R²", "value", higher_is_better=True, perfect=1.0, function=_r2, row_loss=squared_errors),
    )
    meta_learners: ClassVar = ("nnls", "lasso", "greedy")
    passthrough_meta_learners: ClassVar = ("nnls", "ridge", "xgboost")
    has_residuals: ClassVar = True

    def target(self, y: np.ndarray, scale: TargetScale = "as_is") -> "NumericTarget":
        return NumericTarget(y, scale)

    def answers(self, predictions: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(predictions, columns=[PREDICTION], dtype=float)

    def scored_as(self, predictions: np.ndarray, takes: Takes) -> np.ndarray:
        if takes != "value":
            raise StacklabError(f"It takes a {takes}, which is for classification, but this is regression.")
        return predictions[:, 0]


class NumericTarget(Target):
    """`unskewed` takes the square root or the logarithm, whichever makes a target most symmetric, then standardizes.

    `plain` changes only a target of an extreme size or offset.
    """

    def __init__(self, y: np.ndarray, scale: TargetScale) -> None:
        self.power = _most_symmetric_power(y) if scale == "unskewed" else 1.0
        self.centre, self.spread = 0.0, 1.0
        if scale == "plain":
            self.centre, self.spread = map(float, plain_units(y))
        elif scale != "as_is":
            transformed = self.encode(y)
            self.centre, self.spread = float(transformed.mean()), float(spread_of(transformed)) or 1.0
        self.highest = float(self.encode(y).max())

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        return (_raised(y, self.power) - self.centre) / self.spread

    def as_output(self, y: np.ndarray) -> np.ndarray:
        return self.encode(y)[:, None]

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        return self.decode(np.asarray(estimator.predict(X, **options), dtype=float))

    def decode(self, output: np.ndarray) -> np.ndarray:
        """From (rows,) or (rows, members)."""
        values = output.reshape(len(output), -1, 1)
        if self.power == 1:
            return values * self.spread + self.centre
        # Undoing the transform would blow up a prediction that is far above every target seen.
        transformed = np.minimum(values, self.highest + 0.5) * self.spread + self.centre
        return np.exp(transformed) if self.power == 0 else np.maximum(transformed, 0) ** (1 / self.power)


def _most_symmetric_power(y: np.ndarray) -> float:
    if y.min() < 0 or not spread_of(y) or _skew(y) < _LEAST_SKEW:
        return 1.0
    return min((power for power in _POWERS if power or y.min() > 0), key=lambda power: abs(_skew(_raised(y, power))))


def _skew(y: np.ndarray) -> float:
    return float((((y - y.mean()) / spread_of(y)) ** 3).mean())


def _raised(y: np.ndarray, power: float) -> np.ndarray:
    return y**power if power else np.log(y)
