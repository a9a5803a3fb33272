"""A paired difference in a reader's words: as a share of the baseline's score, and with its direction."""

import math
from dataclasses import dataclass

from stacklab.stats.numbers import decimals_for_differences, number
from stacklab.stats.paired import PairedDifference


@dataclass(frozen=True)
class Change:
    """Against a baseline that scores 0, or less, a share would mislead, and sizes are in the metric's own units."""

    difference: PairedDifference

    def __str__(self) -> str:
        """Such as `3.1% lower (95% interval 1.0% to 5.2% lower)`."""
        mean, low, high = self.difference.mean_diff, self.difference.ci_low, self.difference.ci_high
        if math.isnan(low) or not (low or high):
            return self._directed(mean)
        good, bad = (high, low) if self.difference.metric.higher_is_better else (low, high)
        near, far = sorted((low, high), key=abs)
        ends = (self.size(near), self._directed(far)) if low * high > 0 else map(self._directed, (good, bad))
        return f"{self._directed(mean)} (95% interval {' to '.join(ends)})"

    def size(self, value: float) -> str:
        """Without its sign."""
        difference = self.difference
        scale, unit = (100 / difference.baseline_mean, "%") if difference.baseline_mean > 0 else (1, "")
        estimate = (difference.mean_diff * scale, difference.ci_low * scale, difference.ci_high * scale)
        decimals = decimals_for_differences([estimate])
        return number(abs(value) * scale, max(decimals - 1, 1) if unit else decimals) + unit

    def _directed(self, value: float) -> str:
        return f"{self.size(value)} {'higher' if value > 0 else 'lower'}" if value else "the same"
