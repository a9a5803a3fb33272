"""The order in which a budget cuts a learner's work."""

import math
from collections.abc import Iterator

from stacklab.learners.amounts import RATE, Amounts, limited
from stacklab.learners.learner import Learner
from stacklab.scheduling.rounds import expected_rounds, most_rounds
from stacklab.tuning.search import Tuning

_STEP = 0.85
"""Each cut keeps this share, so that at most 15% of a learner's time goes unused."""
_FEWEST_TRIALS = 2
"""A single trial would only repeat the first start."""
_FEWEST_ROWS = 200
_HIGHEST_RATE = 0.3
_RATE_POWER = 0.75
"""Half the rounds get less than twice the learning rate, since large steps cost accuracy."""


def ever_less(learner: Learner, tuning: Tuning, rows: int, reach: float) -> Iterator[Amounts]:
    """Amounts from all the work downwards. Trials are cut first, then rounds, then rows."""
    amounts, rows = Amounts(), min(rows, learner.limits.most_rows or rows)
    yield amounts
    if learner.space and tuning.kind != "none":
        for trials in [*_shrinking(learner.search.trials_of(tuning.trials), _FEWEST_TRIALS), 0]:
            amounts = Amounts(trials=trials)
            yield amounts
    untuned = limited(learner, amounts)
    if (most := most_rounds(untuned)) is not None:
        rate, needed = untuned.sample.get_params().get(RATE), expected_rounds(untuned, rows, reach)
        for rounds in _shrinking(most, learner.adapter.fewest_rounds):
            amounts = Amounts(trials=amounts.trials, rounds=rounds, rate=_raised(rate, needed / rounds))
            yield amounts
    for count in _shrinking(rows, _FEWEST_ROWS):
        yield amounts.model_copy(update={"rows": count})


def _raised(rate: float | None, shortfall: float) -> float | None:
    """A higher learning rate for a fit that needs `shortfall` times the rounds that it gets, or None for no change."""
    if not rate:
        return None
    raised = min(_HIGHEST_RATE, round(rate * shortfall**_RATE_POWER, 3))
    return raised if raised > rate else None


def _shrinking(start: float, floor: int) -> list[int]:
    steps = math.ceil(math.log(floor / start, _STEP)) if start > floor else 0
    return list(dict.fromkeys(max(floor, int(start * _STEP**step)) for step in range(1, steps + 1)))
