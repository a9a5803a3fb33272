"""Numbers about predicted risks: bins for calibration, intervals of observed shares, and net benefit."""

import numpy as np
from scipy import special

from stacklab.stats.inference import ALPHA

_Z = special.ndtri(1 - ALPHA / 2)


def bins_of(risks: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    """For each row, the number of its bin. The bins have about equal weight, and some may be empty.

    Equal risks share a bin; otherwise the order of the rows would decide the curve.
    """
    _, level = np.unique(risks, return_inverse=True)
    below = np.r_[0, np.bincount(level, weights).cumsum()]
    return (below[level] * count // below[-1]).astype(int)


def effective_rows(weights: np.ndarray) -> float:
    """As many rows of equal weight would give as precise a mean (Kish)."""
    return weights.sum() ** 2 / (weights @ weights)


def wilson_interval(share: float, rows: float) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * rows)
    margin = _Z * np.sqrt(max(share * (1 - share), 0) / rows + _Z**2 / (4 * rows**2))
    return (centre - margin) / (1 + _Z**2 / rows), (centre + margin) / (1 + _Z**2 / rows)


def net_benefit(has_event: np.ndarray, risks: np.ndarray, weights: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """TP/n - FP/n * p/(1 - p), for each threshold p."""
    order = np.argsort(risks)
    first_treated = np.searchsorted(risks[order], thresholds)
    rightly, needlessly = (
        np.r_[(weights * side)[order][::-1].cumsum()[::-1], 0.0][first_treated] for side in (has_event, 1 - has_event)
    )
    return (rightly - needlessly * thresholds / (1 - thresholds)) / weights.sum()
