"""Decisions between two classes: what mistakes cost, and the threshold at which a row is positive."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.threshold import decided
from stacklab.tasks.classification.counts import Counts, class_weights, likeliest

_MOST_CUTS_TRIED_IN_FULL = 2000
_CUTS_A_ROUND = 12


def cost_metric(false_positive: float, false_negative: float, positive: str) -> Metric:
    costs = Costs(false_positive, false_negative)
    meaning = f"a false '{positive}' costs {false_positive:g}, and a missed one {false_negative:g}"
    return Metric("cost", "cost", "label", meaning=meaning, row_loss=_RowCosts(costs), of_counts=costs)


def build_threshold(setting: float | Literal["tuned"], metric: Metric, cost: Metric | None) -> "Threshold":
    """From the key `threshold`, the run's metric, and the metric of its costs if it has any."""
    if setting != "tuned":
        return Threshold(setting)
    if (tuned_by := metric if metric.takes == "label" else cost) is None:
        raise StacklabError(
            f"threshold=tuned needs something that a threshold changes, and {metric.name} takes probabilities. "
            "Set a metric such as f1, or 'costs={false_positive:1,false_negative:5}'."
        )
    return Threshold(tuned_by=tuned_by)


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

    def __call__(self, rows: Rows, proba: np.ndarray) -> np.ndarray:
        of_a_mistake = np.where(
            rows.y == rows.task.positive_column, self.costs.false_negative, self.costs.false_positive
        )
        return (likeliest(proba, rows.task.positive_column) != rows.y) * of_a_mistake


@dataclass(frozen=True)
class Threshold:
    """A row is positive when its probability is at or above the cut."""

    cut: float = 0.5
    tuned_by: Metric | None = None
    """If given, the cut is the one that this metric finds best."""

    def choose(self, rows: Rows, proba: np.ndarray, *, in_full: bool = False) -> float:
        """For predictions of shape (rows, 2). A metric that is no formula is tried at every cut only `in_full`."""
        if self.tuned_by is None or not rows.weight_or_ones.any():
            return self.cut
        if rows.weight is not None and not rows.weight.all():  # A row of weight 0 would still move a midpoint.
            counted = np.flatnonzero(rows.weight)
            rows, proba = rows.with_features(None).take(counted), proba[counted]
        return _Cuts(rows, proba, self.tuned_by).best(_MOST_CUTS_TRIED_IN_FULL if in_full else _CUTS_A_ROUND)

    def applied_to(self, metric: Metric) -> Metric:
        """The metric as trials and meta-learners use it, with each candidate at its own cut."""
        if metric.takes != "label":
            return metric
        return replace(metric, function=_AtThreshold(metric, self), row_loss=None)


@dataclass(frozen=True)
class _AtThreshold:
    metric: Metric
    threshold: Threshold

    @property
    def targets(self) -> list[Any]:
        return self.metric.targets

    def __call__(self, rows: Rows, proba: np.ndarray) -> np.ndarray:
        each = proba.reshape(-1, *proba.shape[-2:])
        decisions = np.array([decided(rows, one, self.threshold.choose(rows, one)) for one in each])
        return self.metric.score(rows, decisions).reshape(proba.shape[:-2])


class _Cuts:
    """Every cut that decides differently, from one that flags no row to one that flags all."""

    def __init__(self, rows: Rows, proba: np.ndarray, metric: Metric) -> None:
        self.rows, self.proba, self.metric = rows, proba, metric
        levels, level = np.unique(-proba[:, rows.task.positive_column], return_inverse=True)
        above, below = np.r_[1.0, -levels], np.r_[-levels, 0.0]
        self.cuts = np.maximum((above + below) / 2, np.nextafter(below, 2))
        self.cuts[-1] = 0.0
        tp, fp = (np.r_[0.0, np.bincount(level, weight).cumsum()] for weight in class_weights(rows))
        self.counts = Counts(tp, fp, tp[-1] - tp, fp[-1] - fp)

    def best(self, at_once: int) -> float:
        """The best cut.

        If there are more than `at_once`, evenly spaced cuts are tried first, and then those near the best.
        """
        places = np.arange(len(self.cuts))
        while self.metric.of_counts is None and len(places) > at_once:
            tried = places[np.linspace(0, len(places) - 1, at_once).round().astype(int)]
            winner = _middle_of_the_least(self._losses(tried))
            places = np.arange(tried[max(winner - 1, 0)], tried[min(winner + 1, at_once - 1)] + 1)
        return float(self.cuts[places[_middle_of_the_least(self._losses(places))]])

    def _losses(self, places: np.ndarray) -> np.ndarray:
        if self.metric.of_counts is not None:
            return self.metric.as_loss(self.metric.of_counts(self.counts))[places]
        return self.metric.as_loss(np.array([self._score(place) for place in places]))

    def _score(self, place: int) -> float:
        """Decisions with the same counts have the same score, and `greedy` meets the same counts again and again."""
        known, key = self.rows.notes, (self.metric.name, self.counts.tp[place], self.counts.fp[place])
        if key not in known:
            known[key] = float(self.metric.score(self.rows, decided(self.rows, self.proba, self.cuts[place])))
        return known[key]


def _middle_of_the_least(losses: np.ndarray) -> int:
    tied = np.flatnonzero(np.isclose(losses, losses.min(), rtol=1e-12, atol=0))
    return int(tied[len(tied) // 2])
