"""A paired difference in words: its size, whether it is better or worse, and its interval."""

import math

from stacklab.report.numbers import decimals_for_differences, number
from stacklab.stats.gains import gain_of
from stacklab.stats.paired import PairedDifference

_BEST_PERCENT, _WORST_PERCENT = 99.9, 1000
"""Beyond these, more digits would tell a reader nothing."""


class Change:
    """The change of a loss is in percent. That of any other score is in the metric's own units."""

    def __init__(self, difference: PairedDifference) -> None:
        self.gain = gain_of(difference)

    def beside(self, baseline: str) -> str:
        """Such as `3.1% better than <baseline> (95% interval 1.0% to 5.2% better)`."""
        return f"{self._directed(self.gain.size)} {'than' if self.gain.size else 'as'} {baseline}{self._interval()}"

    @property
    def largest_gain(self) -> str:
        """The best end of the interval. It is empty if that is about as much as any method could gain."""
        return "" if self.gain.is_share and 100 * self.gain.high > _BEST_PERCENT else self._size(self.gain.high)

    def _size(self, gain: float) -> str:
        if not self.gain.is_share:
            return _unsigned(gain, decimals_for_differences([self.gain[:3]]))
        if 100 * gain > _BEST_PERCENT or 100 * gain < -_WORST_PERCENT:
            return f"over {_BEST_PERCENT if gain > 0 else _WORST_PERCENT}%"
        size, low, high = (100 * share for share in self.gain[:3])
        return _unsigned(100 * gain, max(decimals_for_differences([(size, max(low, -100), high)]) - 1, 1)) + "%"

    def _interval(self) -> str:
        """An interval that holds zero reads from worse to better. Any other reads from small to large."""
        low, high = self.gain.low, self.gain.high
        if math.isnan(low) or not (low or high):
            return ""
        if low > 0 or high < 0:
            near, far = sorted((low, high), key=abs)
            return f" (95% interval {self._size(near)} to {self._directed(far)})"
        return f" (95% interval {self._directed(low)} to {self._directed(high)})"

    def _directed(self, gain: float) -> str:
        return f"{self._size(gain)} {'better' if gain > 0 else 'worse'}" if gain else "the same"


def _unsigned(value: float, decimals: int) -> str:
    """A value that would be rounded to zero is given as a bound, since "0.0% better" contradicts itself."""
    text = number(abs(value), decimals)
    return f"under {number(10.0**-decimals, decimals)}" if value and not float(text) else text
