"""What one fit of an estimator costs. An adapter states it, so that a run can be planned before any fit."""

from typing import NamedTuple

ROUNDS_OF_A_COST = 100


class Cost(NamedTuple):
    """A fit takes `fixed + scale * (rows / 1000) ** rows * (columns / 10) ** columns` seconds on one core.

    For an estimator with rounds or trees, that is the time of 100 of them.
    """

    fixed: float
    scale: float
    rows: float = 1.0
    columns: float = 1.0
    by_class: bool = False
    """Whether each class has a model of its own."""
    predict: float = 0.001
    """The seconds to predict 1,000 new rows."""
    trial: float = 0.6
    """The share of a fit that one fold of a trial costs, after pruning and any fast path."""
    shared_trial: float | None = None
    """The same under `tuning=shared`, if it differs."""


UNKNOWN_COST = Cost(0.02, 0.1)
