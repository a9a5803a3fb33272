"""Two methods compared on the test rows of one split.

This compares two fitted models. It says less about the methods that made them.
"""

import math
from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.stats.inference import ALPHA, Estimate, student
from stacklab.stats.scores import tied

RESAMPLES = 1000
"""For the metric that decides a comparison."""
_TIME_BLOCKS = 12
_MOSTLY = 0.8
"""A score gets an interval only if it is defined on this share of the samples."""
_MOST_UNITS_DRAWN = 5000
"""The variance of a score falls in proportion to the units, so a larger test set is resampled at this size."""


class RowTests:
    """Paired tests on one metric. `predictions` are by method, as the metric takes them."""

    def __init__(
        self, rows: Rows, predictions: Mapping[str, np.ndarray], metric: Metric, seed: int, resamples: int = 400
    ) -> None:
        counting = np.flatnonzero(rows.weight_or_ones)
        self.rows, self.metric = rows.with_features(None).take(counting), metric
        self.predictions = {name: values[counting] for name, values in predictions.items()}
        self.seed, self.resamples = seed, resamples

    def difference(self, method: str, baseline: str) -> Estimate:
        """Estimate the difference. If the rows have both groups and times, use the wider of the two intervals."""
        first, second = self._scores[method], self._scores[baseline]
        mean = 0.0 if tied(np.array(first), second) else first - second
        if np.isnan(mean) or not self._units:
            return Estimate(mean)
        error = self._of_row_losses(method, baseline, mean) or self._of_resamples(method, baseline)
        estimates = [student(mean, *error(way)) for way in range(len(self._units))]
        return max(estimates, key=lambda estimate: estimate.ci_high - estimate.ci_low)

    def interval(self, method: str) -> tuple[float, float]:
        """The 95% interval of a method's score, by the bootstrap's percentiles. Again the wider one counts."""
        score, intervals = self._scores[method], []
        for unit, resampled in zip(self._units, self._resampled, strict=True):
            defined = resampled[method][np.isfinite(resampled[method])]
            if len(defined) >= _MOSTLY * self.resamples:
                narrowing = math.sqrt(min(1.0, _MOST_UNITS_DRAWN / (unit.max() + 1)))
                intervals.append(score + narrowing * (np.quantile(defined, [ALPHA / 2, 1 - ALPHA / 2]) - score))
        low, high = max(intervals, key=np.ptp, default=(math.nan, math.nan))
        return float(low), float(high)

    @cached_property
    def _scores(self) -> dict[str, float]:
        return {name: float(self.metric.score(self.rows, each)) for name, each in self.predictions.items()}

    @cached_property
    def _units(self) -> list[np.ndarray]:
        """For each kind of dependence between rows, the unit (group or time block) that each row belongs to.

        The list is empty if one kind puts all the rows in a single unit.
        """
        rows = self.rows
        ways = [] if rows.groups is None else [rows.groups]
        if rows.time is not None:
            ways.append((pd.Series(rows.time).rank(method="min").to_numpy() - 1) * _TIME_BLOCKS // len(rows))
        units = [np.unique(way, return_inverse=True)[1] for way in ways or [np.arange(len(rows))]]
        return units if all(unit.any() for unit in units) else []

    def _of_row_losses(self, method: str, baseline: str, mean: float) -> Callable[[int], tuple[float, int]] | None:
        """The standard error of the mean loss, in the metric's own units, and its degrees of freedom."""
        rows, metric = self.rows, self.metric
        if metric.row_loss is None:
            return None
        ours, theirs = (metric.row_loss(rows, self.predictions[name]).astype(float) for name in (method, baseline))
        changes = np.where(tied(ours, theirs), 0.0, ours - theirs)
        scale = 1.0
        if metric.function is not None and changes.any():
            if not mean or not rows.mean(changes):
                return None
            scale = abs(mean / float(rows.mean(changes)))
        deviations = (changes - rows.mean(changes)) * rows.weight_or_ones / rows.weight_or_ones.sum()

        def error(way: int) -> tuple[float, int]:
            by_unit = np.bincount(self._units[way], deviations)
            return scale * math.sqrt(by_unit @ by_unit * len(by_unit) / (len(by_unit) - 1)), len(by_unit) - 1

        return error

    def _of_resamples(self, method: str, baseline: str) -> Callable[[int], tuple[float, int]]:
        def error(way: int) -> tuple[float, int]:
            count, scores = self._units[way].max() + 1, self._resampled[way]
            differences = (scores[method] - scores[baseline]).mask(tied(scores[method], scores[baseline]), 0).dropna()
            variance = differences.var() * min(count, _MOST_UNITS_DRAWN) / (count - 1)
            return np.sqrt(variance), min(count, len(differences)) - 1

        return error

    @cached_property
    def _resampled(self) -> list[pd.DataFrame]:
        """For each kind of dependence, every method's scores on the same bootstrap samples of whole units."""
        rng, stacked = np.random.default_rng(self.seed), np.stack(list(self.predictions.values()))
        tables = []
        for unit in self._units:
            draws = (_draw(unit, rng) for _ in range(self.resamples))
            scores = [self.metric.score(self.rows.take(drawn), stacked[:, drawn]) for drawn in draws]
            tables.append(pd.DataFrame(scores, columns=list(self.predictions)))
        return tables


def _draw(unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The positions of the rows of units that are drawn with replacement."""
    count = unit.max() + 1
    times = np.bincount(rng.integers(count, size=min(count, _MOST_UNITS_DRAWN)), minlength=count)
    return np.repeat(np.arange(len(unit)), times[unit])
