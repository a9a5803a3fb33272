"""Conformal prediction intervals from a stack's cross-validated residuals."""

import math
from fractions import Fraction

import numpy as np

from stacklab.core.errors import StacklabError


def half_width(residuals: np.ndarray, level: float) -> float:
    """The ceil((n + 1) * level)-th smallest absolute residual."""
    if not 0 < level < 1:
        raise StacklabError(f"An interval's level lies between 0 and 1, such as 0.9 for 90%, but it is {level:g}.")
    sizes = np.sort(np.abs(residuals[np.isfinite(residuals)]))
    # In floats 100 * 0.55 is just above 55, and would be rounded up to 56.
    exact_level = Fraction(str(level))
    rank = math.ceil((len(sizes) + 1) * exact_level)
    if rank > len(sizes):
        needed = math.ceil(exact_level / (1 - exact_level))
        raise StacklabError(
            f"An interval of level {level:g} needs at least {needed} cross-validated residuals, and this model has "
            f"{len(sizes)}. Ask for a lower level."
        )
    return float(sizes[rank - 1])
