"""A paired difference as a gain, with an interval that holds only values that the metric can take."""

import math
from typing import NamedTuple

import numpy as np

from stacklab.stats.paired import PairedDifference


class Gain(NamedTuple):
    """More is better. The interval includes zero exactly when that of the difference does."""

    size: float
    low: float
    high: float
    is_share: bool
    """True for a share of the baseline's score, and False for the metric's own units."""


def gain_of(difference: PairedDifference) -> Gain:
    """A loss has a natural zero, so its gain is a share. Any other score keeps its units."""
    metric, theirs = difference.metric, difference.baseline_mean
    ours = theirs + difference.mean_diff
    if metric.perfect == 0 and not metric.higher_is_better and ours > 0 and theirs > 0:
        return _share_of_a_loss(difference)
    room = np.subtract(metric.limits, theirs)
    ends = np.clip(
        [difference.ci_low, difference.ci_high], min(room[0], difference.mean_diff), max(room[1], difference.mean_diff)
    )
    low, high = ends if metric.higher_is_better else -ends[::-1]
    return Gain(difference.gain, float(low), float(high), is_share=False)


def gain_as_share(difference: PairedDifference) -> Gain | None:
    """None if the baseline scores 0 or less, where a share has no meaning."""
    gain, level = gain_of(difference), difference.baseline_mean
    if gain.is_share:
        return gain
    return Gain(gain.size / level, gain.low / level, gain.high / level, is_share=True) if level > 0 else None


def _share_of_a_loss(difference: PairedDifference) -> Gain:
    """The interval is formed for the logarithm of the ratio of the losses, so no gain reaches 100%.

    Dividing a difference by the logarithmic mean of the two losses gives exactly that logarithm.
    """
    change = difference.mean_diff / difference.baseline_mean
    level = difference.mean_diff / math.log1p(change) if change else difference.baseline_mean
    with np.errstate(over="ignore"):
        low, high = -np.expm1(np.divide([difference.ci_high, difference.ci_low], level))
    return Gain(-change, float(low), float(high), is_share=True)
