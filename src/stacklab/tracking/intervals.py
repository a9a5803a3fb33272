"""The conformal quantile of a stack's cross-validated residuals."""

import math
from fractions import Fraction

import numpy as np

from stacklab.core.errors import StacklabError

_ROUNDING = 1e-12
"""In floats 100 * 0.55 is just above 55, and would be rounded up to 56."""


def half_width(residuals: np.ndarray, level: float, weights: np.ndarray | None = None) -> float:
    """The half-width of a conformal interval.

    It is the smallest size that covers `level` of the weight, counting these rows and one new row. With equal weights,
    that is the ceil((n + 1) * level)-th smallest absolute residual.
    """
    if not 0 < level < 1:
        raise StacklabError(f"An interval's level lies between 0 and 1, such as 0.9 for 90%, but it is {level:g}.")
    counted = np.isfinite(residuals) & (True if weights is None else weights > 0)
    sizes = np.abs(residuals[counted])
    shares = np.ones(len(sizes)) if weights is None else _in_new_rows(weights[counted])
    order = np.argsort(sizes)
    rank = np.searchsorted(shares[order].cumsum(), level * (shares.sum() + 1) * (1 - _ROUNDING))
    if rank >= len(sizes):
        needed = math.ceil(Fraction(str(level)) / (1 - Fraction(str(level))))
        worth = "" if weights is None else f", which by their weights count as {math.floor(shares.sum())}"
        raise StacklabError(
            f"An interval of level {level:g} needs at least {needed} cross-validated residuals, and this model has "
            f"{len(sizes)}{worth}. Ask for a lower level."
        )
    return float(sizes[order[rank]])


def _in_new_rows(weights: np.ndarray) -> np.ndarray:
    """Rescale the weights, so that a row that is drawn by weight has an expected weight of 1."""
    return weights / np.average(weights, weights=weights) if len(weights) else weights
