"""How many rounds of boosting, or trees of a forest, a fit will have."""

import math

from stacklab.learners.amounts import RATE
from stacklab.learners.cost import ROUNDS_OF_A_COST
from stacklab.learners.learner import Learner

_DEFAULT_ROUNDS, _DEFAULT_RATE = 100, 0.1
"""What most libraries use when a definition does not say."""
_ROUNDS_AT_FULL_RATE = 10
"""On a small table, boosting gains for about this many rounds divided by its learning rate."""


def most_rounds(learner: Learner) -> int | None:
    """The most that its definition allows, or None for a learner that has no rounds."""
    if (name := learner.adapter.rounds) is None:
        return None
    values = learner.space[name].extremes if name in learner.space else [learner.sample.get_params().get(name)]
    return max(value or _DEFAULT_ROUNDS for value in values)


def usual_rounds(learner: Learner, rows: float) -> float:
    """The rounds for which boosting usually gains. They grow with the square root of the rows."""
    rate = learner.sample.get_params().get(RATE) or _DEFAULT_RATE
    return _ROUNDS_AT_FULL_RATE * math.sqrt(rows / 1000 + 1) / rate


def expected_rounds(learner: Learner, rows: float, reach: float = 1.0) -> float:
    """The rounds that a fit will run, if boosting goes on gaining for `reach` times the usual number."""
    if (most := most_rounds(learner)) is None:
        return ROUNDS_OF_A_COST
    if not learner.limits.early_stopping and learner.adapter.rounds not in learner.space:
        return most
    return min(most, reach * usual_rounds(learner, rows) + (learner.limits.early_stopping or 0))
