"""A paired difference in words: its size as a share of the baseline's score, and whether it is better or worse."""

import math
from dataclasses import dataclass

from stacklab.report.numbers import decimals_for_differences, number
from stacklab.stats.paired import PairedDifference


@dataclass(frozen=True)
class Change:
    """If the baseline scores 0 or less, a percentage would mislead. Sizes are then in the metric's own units."""

    difference: PairedDifference

    def beside(self, baseline: str) -> str:
        """Such as `3.1% better than <baseline> (95% interval 1.0% to 5.2% better)`."""
        mean = self.difference.mean_diff
        return f"{self._directed(mean)} {'than' if mean else 'as'} {baseline}{self._interval()}"

    def size(self, value: float) -> str:
        """The size of a difference, without its sign."""
        difference = self.difference
        scale, unit = (100 / difference.baseline_mean, "%") if difference.baseline_mean > 0 else (1, "")
        estimate = (difference.mean_diff * scale, difference.ci_low * scale, difference.ci_high * scale)
        decimals = decimals_for_differences([estimate])
        return number(abs(value) * scale, max(decimals - 1, 1) if unit else decimals) + unit

    def _interval(self) -> str:
        low, high = self.difference.ci_low, self.difference.ci_high
        if math.isnan(low) or not (low or high):
            return ""
        if low * high > 0:
            near, far = sorted((low, high), key=abs)
            return f" (95% interval {self.size(near)} to {self._directed(far)})"
        best, worst = (high, low) if self.difference.metric.higher_is_better else (low, high)
        return f" (95% interval {self._directed(best)} to {self._directed(worst)})"

    def _directed(self, value: float) -> str:
        if not value:
            return "the same"
        is_better = (value > 0) == self.difference.metric.higher_is_better
        return f"{self.size(value)} {'better' if is_better else 'worse'}"
