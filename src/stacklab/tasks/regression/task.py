"""The task and its metrics."""

from typing import ClassVar

import numpy as np

from stacklab.core.calibration_metrics import calibration_metrics
from stacklab.core.metrics import Metric, squared_errors
from stacklab.core.rows import Rows
from stacklab.core.scales import rounding_noise
from stacklab.core.target import TargetScale, TargetUser
from stacklab.core.task import Task, Usage
from stacklab.tasks.regression.target import NumericTarget


def _rmse(rows: Rows, predictions: np.ndarray) -> np.ndarray:
    return np.sqrt(rows.mean(squared_errors(rows, predictions)))


def _absolute_errors(rows: Rows, predictions: np.ndarray) -> np.ndarray:
    return np.abs(predictions[..., 0] - rows.y)


def _r2(rows: Rows, predictions: np.ndarray) -> np.ndarray:
    variance = rows.mean((rows.y - rows.mean(rows.y)) ** 2)
    counted = rows.y if rows.weight is None else rows.y[rows.weight > 0]
    varies = len(counted) and np.ptp(counted) > rounding_noise(counted)
    return 1 - rows.mean(squared_errors(rows, predictions)) / (variance if varies else np.nan)


def _calibration_slope(rows: Rows, predictions: np.ndarray) -> float:
    counted = predictions[rows.weight_or_ones > 0, 0]
    if not len(counted) or np.ptp(counted) <= rounding_noise(counted):
        return np.nan
    centred = predictions[:, 0] - rows.mean(predictions[:, 0])
    return float(rows.mean(centred * (rows.y - rows.mean(rows.y))) / rows.mean(centred**2))


def _observed_over_expected(rows: Rows, predictions: np.ndarray) -> np.ndarray:
    return rows.mean(rows.y) / rows.mean(predictions[..., 0])


class Regression(Task):
    name: ClassVar = "regression"
    metrics: ClassVar = (
        Metric("rmse", "RMSE", "value", function=_rmse, row_loss=squared_errors),
        Metric("mse", "MSE", "value", row_loss=squared_errors),
        Metric("mae", "MAE", "value", row_loss=_absolute_errors),
        Metric("r2", "R²", "value", higher_is_better=True, perfect=1.0, function=_r2, row_loss=squared_errors),
    )
    usage: ClassVar = Usage(
        block=name,
        meta_learners=("nnls", "lasso", "greedy"),
        passthrough_meta_learners=("nnls", "ridge", "xgboost"),
        has_residuals=True,
    )

    @property
    def optional_metrics(self) -> tuple[Metric, ...]:
        return calibration_metrics("value", _calibration_slope, _observed_over_expected)

    def target(self, y: np.ndarray, scale: TargetScale = "as_is", user: TargetUser | None = None) -> NumericTarget:
        return NumericTarget.of(y, scale)


TASK = Regression
