"""Metrics of two classes that follow from the confusion matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stacklab.core.rows import Rows


class Counts(NamedTuple):
    """The weight of the true and false positives, and of the false and true negatives. Each may be an array."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray


def likeliest(proba: np.ndarray, positive: int | None) -> np.ndarray:
    """The position of the likeliest class along the last axis. Of two classes, a tie goes to the negative one."""
    return 1 - proba[..., ::-1].argmax(axis=-1) if positive == 0 else proba.argmax(axis=-1)


def class_weights(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of weights: one that is 0 for the negative rows, and one that is 0 for the positive rows."""
    is_positive = rows.y == rows.task.positive_column
    return rows.weight_or_ones * is_positive, rows.weight_or_ones * ~is_positive


@dataclass(frozen=True)
class FromCounts:
    """A formula as a metric's `function`."""

    formula: Callable[[Counts], np.ndarray]

    def __call__(self, rows: Rows, proba: np.ndarray) -> np.ndarray:
        flagged, (positive, negative) = (
            likeliest(proba, rows.task.positive_column) == rows.task.positive_column,
            class_weights(rows),
        )
        return self.formula(Counts(flagged @ positive, flagged @ negative, ~flagged @ positive, ~flagged @ negative))


def accuracy(counts: Counts) -> np.ndarray:
    return (counts.tp + counts.tn) / sum(counts)


def _precision(counts: Counts) -> np.ndarray:
    return _share(counts.tp, counts.tp + counts.fp)


def _recall(counts: Counts) -> np.ndarray:
    return _share(counts.tp, counts.tp + counts.fn)


def _f1(counts: Counts) -> np.ndarray:
    return _share(2 * counts.tp, 2 * counts.tp + counts.fp + counts.fn)


def _jaccard(counts: Counts) -> np.ndarray:
    return _share(counts.tp, counts.tp + counts.fp + counts.fn)


def _balanced_accuracy(counts: Counts) -> np.ndarray:
    tp, fp, fn, tn = counts
    return (_share(tp, tp + fn) + _share(tn, tn + fp)) / (np.sign(tp + fn) + np.sign(tn + fp))


def _matthews(counts: Counts) -> np.ndarray:
    tp, fp, fn, tn = (count / sum(counts) for count in counts)
    return _share(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """part / whole, or 0 if the whole is 0, as in scikit-learn."""
    return part / np.where(whole > 0, whole, np.inf)


FORMULAS = {
    "precision": _precision,
    "recall": _recall,
    "f1": _f1,
    "jaccard": _jaccard,
    "balanced_accuracy": _balanced_accuracy,
    "matthews_corrcoef": _matthews,
}
"""The formulas, by the name of the scikit-learn scorer that each replaces. The scorers are a hundred times slower."""
