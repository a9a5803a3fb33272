"""The order in which a budget cuts a learner's work."""

import math
from collections.abc import Iterator

from stacklab.learners.amounts import RATE, Amounts, limited
from stacklab.learners.learner import Learner
from stacklab.scheduling.costs import expected_rounds, most_rounds
from stacklab.tuning.search import Tuning

_STEP = 0.85
"""Each cut keeps this share."""
_FEWEST_ROUNDS, _FEWEST_TREES = 100, 25
"""Below these, fewer rows cost less accuracy."""
_HIGHEST_RATE = 0.3
_FEWEST_ROWS = 200


def ever_less(learner: Learner, tuning: Tuning, rows: int, reach: float) -> Iterator[Amounts]:
    """From all of it downwards: trials go first, then rounds, then rows. For `reach`, see `expected_rounds`."""
    amounts, rows = Amounts(), min(rows, learner.limits.most_rows or rows)
    yield amounts
    if learner.space and tuning.kind != "none":
        for trials in [*_shrinking(learner.search.trials_of(tuning.trials), 2), 0]:
            yield (amounts := Amounts(trials=trials))
    untuned = limited(learner, amounts)
    if (most := most_rounds(untuned)) is not None:
        rate, needed = untuned.sample.get_params().get(RATE), expected_rounds(untuned, rows, reach)
        for rounds in _shrinking(most, _FEWEST_ROUNDS if rate else _FEWEST_TREES):
            faster = min(_HIGHEST_RATE, round((rate or 0) * (needed / rounds) ** 0.75, 3))
            yield (
                amounts := Amounts(trials=amounts.trials, rounds=rounds, rate=faster if faster > (rate or 0) else None)
            )
    yield from (amounts.model_copy(update={"rows": count}) for count in _shrinking(rows, _FEWEST_ROWS))


def _shrinking(start: float, floor: int) -> list[int]:
    steps = math.ceil(math.log(floor / start, _STEP)) if start > floor else 0
    return list(dict.fromkeys(max(floor, int(start * _STEP**step)) for step in range(1, steps + 1)))
