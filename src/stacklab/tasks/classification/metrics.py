"""The metrics of classes, on plain arrays."""

import numpy as np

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
    areas = [np.apply_along_axis(_area, -1, proba[..., c], weight * (y == c), weight * (y != c)) for c in classes]
    return np.mean(areas, axis=0)


def _area(score: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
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
