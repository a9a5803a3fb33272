"""The metrics of classes, on plain arrays."""

import numpy as np

from stacklab.core.calibration_metrics import calibration_metrics
from stacklab.core.metrics import SMALLEST_PROBABILITY, Metric, squared_errors
from stacklab.core.rows import Rows
from stacklab.tasks.classification import counts
from stacklab.tasks.classification.counts import likeliest


def log_losses(rows: Rows, proba: np.ndarray) -> np.ndarray:
    of_true_class = proba[..., np.arange(len(rows)), rows.y]
    return -np.log(np.clip(of_true_class, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))


def _mistakes(rows: Rows, proba: np.ndarray) -> np.ndarray:
    return (likeliest(proba, rows.task.positive_column) != rows.y).astype(float)


def _accuracy(rows: Rows, proba: np.ndarray) -> np.ndarray:
    return rows.mean(1 - _mistakes(rows, proba))


def _roc_auc(rows: Rows, proba: np.ndarray) -> np.ndarray:
    y, weight = rows.y, rows.weight_or_ones
    classes = [1] if proba.shape[-1] == 2 else range(proba.shape[-1])
    areas = [
        np.apply_along_axis(area_under_roc, -1, proba[..., c], weight * (y == c), weight * (y != c)) for c in classes
    ]
    return np.mean(areas, axis=0)


def area_under_roc(score: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    """The weighted share of (positive, negative) pairs in the right order; a tie counts half."""
    _, level = np.unique(score, return_inverse=True)
    positives, negatives = np.bincount(level, positive), np.bincount(level, negative)
    return positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum())


def average_precision(rows: Rows, proba: np.ndarray) -> np.ndarray:
    """Of the positive class of two."""
    return np.apply_along_axis(_mean_precision, -1, proba[..., rows.task.positive_column], *counts.class_weights(rows))


def _mean_precision(score: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    _, level = np.unique(-score, return_inverse=True)
    found, flagged = np.bincount(level, positive), np.bincount(level, positive + negative).cumsum()
    return found @ (found.cumsum() / np.where(flagged > 0, flagged, 1)) / (found.sum() or 1)


def _calibration_slope(rows: Rows, proba: np.ndarray) -> float:
    """By logistic regression on the logit. If the logit separates the classes, no slope is finite."""
    from scipy.optimize import minimize  # Slow to import, and reading a table loads this module.
    from scipy.special import expit

    counted = rows.weight_or_ones > 0
    y, logs = rows.y[counted], np.log(np.maximum(proba[counted], SMALLEST_PROBABILITY))
    logit, weight = logs[:, 1] - logs[:, 0], rows.weight_or_ones[counted] / rows.weight_or_ones.sum()
    if not np.ptp(y) or any(logit[y == one].max() <= logit[y != one].min() for one in (0, 1)):
        return np.nan
    X = np.column_stack([np.ones(len(y)), (logit - logit.mean()) / logit.std()])

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        line = X @ coefficients
        return weight @ (np.logaddexp(0, line) - y * line), weight * (expit(line) - y) @ X

    return minimize(loss_and_gradient, np.zeros(2), jac=True, method="L-BFGS-B", tol=1e-13).x[1] / logit.std()


def _observed_over_expected(rows: Rows, proba: np.ndarray) -> np.ndarray:
    column = rows.task.positive_column
    return rows.mean(rows.targets[:, column]) / rows.mean(proba[..., column])


OF_CALIBRATION = calibration_metrics("proba", _calibration_slope, _observed_over_expected)
METRICS = (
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
