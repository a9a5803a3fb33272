"""The scores. Written on plain arrays because tuning and greedy selection call them thousands of times."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.rows import Rows, Task

SMALLEST_PROBABILITY = 1e-15

Weight = np.ndarray | None


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    task: Task
    function: Callable[[np.ndarray, np.ndarray, Weight], np.ndarray]
    higher_is_better: bool = False

    def score(self, rows: Rows, predictions: np.ndarray) -> np.ndarray:
        """Scores of shape (...) for predictions of shape (..., rows, width); NaN where undefined."""
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return self.function(rows.y, predictions, rows.weight)

    def loss(self, rows: Rows, predictions: np.ndarray) -> np.ndarray:
        """What to minimise. Where these rows leave the metric undefined, squared error still ranks predictions."""
        score = self.score(rows, predictions)
        if np.isnan(score).all():
            return _mean(((predictions - rows.targets) ** 2).sum(axis=-1), rows.weight)
        return -score if self.higher_is_better else score


def _mean(values: np.ndarray, weight: Weight) -> np.ndarray:
    return values.mean(axis=-1) if weight is None else values @ weight / weight.sum()


def _mse(y: np.ndarray, predicted: np.ndarray, weight: Weight) -> np.ndarray:
    return _mean((predicted[..., 0] - y) ** 2, weight)


def _rmse(y: np.ndarray, predicted: np.ndarray, weight: Weight) -> np.ndarray:
    return np.sqrt(_mse(y, predicted, weight))


def _mae(y: np.ndarray, predicted: np.ndarray, weight: Weight) -> np.ndarray:
    return _mean(np.abs(predicted[..., 0] - y), weight)


def _r2(y: np.ndarray, predicted: np.ndarray, weight: Weight) -> np.ndarray:
    variance = _mean((y - _mean(y, weight)) ** 2, weight)
    counted = y if weight is None else y[weight > 0]
    varies = (counted != counted[:1]).any()  # Rounding can leave a constant with a variance just above 0.
    return 1 - _mse(y, predicted, weight) / (variance if varies else np.nan)


def _log_loss(y: np.ndarray, proba: np.ndarray, weight: Weight) -> np.ndarray:
    of_true_class = proba[..., np.arange(len(y)), y]
    return -_mean(np.log(np.clip(of_true_class, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY)), weight)


def _accuracy(y: np.ndarray, proba: np.ndarray, weight: Weight) -> np.ndarray:
    return _mean(proba.argmax(axis=-1) == y, weight)


def _brier(y: np.ndarray, proba: np.ndarray, weight: Weight) -> np.ndarray:
    return _mean(((proba - np.eye(proba.shape[-1])[y]) ** 2).sum(axis=-1), weight)


def _roc_auc(y: np.ndarray, proba: np.ndarray, weight: Weight) -> np.ndarray:
    weight = np.ones(len(y)) if weight is None else weight
    classes = [1] if proba.shape[-1] == 2 else range(proba.shape[-1])
    areas = [np.apply_along_axis(_area, -1, proba[..., c], weight * (y == c), weight * (y != c)) for c in classes]
    return np.mean(areas, axis=0)


def _area(score: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    """The weighted share of (positive, negative) pairs in the right order; a tie counts half."""
    _, level = np.unique(score, return_inverse=True)
    positives, negatives = np.bincount(level, positive), np.bincount(level, negative)
    return positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum())


METRICS = {
    metric.name: metric
    for metric in (
        Metric("rmse", "RMSE", "regression", _rmse),
        Metric("mse", "MSE", "regression", _mse),
        Metric("mae", "MAE", "regression", _mae),
        Metric("r2", "R²", "regression", _r2, higher_is_better=True),
        Metric("log_loss", "log loss", "classification", _log_loss),
        Metric("accuracy", "accuracy", "classification", _accuracy, higher_is_better=True),
        Metric("roc_auc", "ROC AUC", "classification", _roc_auc, higher_is_better=True),
        Metric("brier", "Brier score", "classification", _brier),
    )
}


def metrics_for(task: Task) -> list[Metric]:
    """The task's metrics, its default first."""
    return [metric for metric in METRICS.values() if metric.task == task]


def choose_metric(name: str | None, task: Task) -> Metric:
    if name is None:
        return metrics_for(task)[0]
    if name not in METRICS:
        raise unknown_name("metric", name, METRICS)
    if METRICS[name].task != task:
        fitting = ", ".join(metric.name for metric in metrics_for(task))
        raise StacklabError(f"The metric '{name}' is for {METRICS[name].task}, but this is {task}. Use: {fitting}.")
    return METRICS[name]


def metric_of(column_value: str) -> Metric:
    """The metric behind a name in a result table, such as `test_rmse` or `cv_log_loss`."""
    return METRICS[column_value.split("_", 1)[1]]
