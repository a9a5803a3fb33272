"""Metrics of two classes that follow from the confusion matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stacklab.core.metrics import Metric

if TYPE_CHECKING:
    from stacklab.core.rows import Rows


class Counts(NamedTuple):
    """The weight of the true and false positives, and of the false and true negatives. Each may be an array."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray


def class_weights(rows: "Rows") -> tuple[np.ndarray, np.ndarray]:
    """The rows' weights where they are positive and else 0, and the same for the negative ones."""
    is_positive = rows.y == rows.task.positive_column
    return rows.weight_or_ones * is_positive, rows.weight_or_ones * ~is_positive


@dataclass(frozen=True)
class FromCounts:
    """A formula as a metric's `function`."""

    formula: Callable[[Counts], np.ndarray]

    def __call__(self, rows: "Rows", proba: np.ndarray) -> np.ndarray:
        flagged, (positive, negative) = rows.task.likeliest(proba) == rows.task.positive_column, class_weights(rows)
        return self.formula(Counts(flagged @ positive, flagged @ negative, ~flagged @ positive, ~flagged @ negative))


@dataclass(frozen=True)
class Costs:
    """What each kind of mistake costs. Called with counts, it gives the mean for a row."""

    false_positive: float
    false_negative: float

    def __call__(self, counts: Counts) -> np.ndarray:
        return (self.false_positive * counts.fp + self.false_negative * counts.fn) / sum(counts)


@dataclass(frozen=True)
class _RowCosts:
    costs: Costs

    def __call__(self, rows: "Rows", proba: np.ndarray) -> np.ndarray:
        of_a_mistake = np.where(
            rows.y == rows.task.positive_column, self.costs.false_negative, self.costs.false_positive
        )
        return (rows.task.likeliest(proba) != rows.y) * of_a_mistake


def cost_metric(costs: Costs, positive: str) -> Metric:
    meaning = f"a false '{positive}' costs {costs.false_positive:g}, and a missed one {costs.false_negative:g}"
    return Metric("cost", "cost", "label", meaning=meaning, row_loss=_RowCosts(costs), of_counts=costs)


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
    """A share of nothing is 0, as in scikit-learn."""
    return part / np.where(whole > 0, whole, np.inf)


FORMULAS = {
    "precision": _precision,
    "recall": _recall,
    "f1": _f1,
    "jaccard": _jaccard,
    "balanced_accuracy": _balanced_accuracy,
    "matthews_corrcoef": _matthews,
}
"""By the name of scikit-learn's scorer, which is a hundred times slower."""
