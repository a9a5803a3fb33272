"""How fast this machine is."""

import time
from functools import cache

import numpy as np

_REFERENCE_SECONDS = 0.012
"""What `_probe` took on the machine on which the costs were measured."""


@cache
def slowness() -> float:
    """This machine's time for a mix of Python and array work, divided by that of the reference machine."""
    return min(_probe() for _ in range(3)) / _REFERENCE_SECONDS


def _probe() -> float:
    values, started = np.random.default_rng(0).random(50_000), time.thread_time()
    np.cumsum(values[np.argsort(values, kind="stable")])
    sum(number * number for number in range(100_000))
    return max(time.thread_time() - started, _REFERENCE_SECONDS / 10)  # A coarse clock can read 0.
