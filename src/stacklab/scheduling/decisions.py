"""What a budget does next. These are pure functions of the estimates, the measurements and the seconds that are left.

Learners take turns, the cheapest for its worth first. Each gets its share of the time that is left, so what a cheap one
does not need goes to the others. A turn starts with a small fit, which shows how wrong the estimates are. That settles
the learner's amounts, and it is then fitted on every split with those.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Protocol, TypeVar

from stacklab.learners.amounts import Amounts

_AIMS = (0.15, 1.0, 0.8)
"""The part of a learner's share that each attempt aims at: a small fit, the real one, and another if that was slow."""
_ROOM_FOR_THE_LEAST = 0.7
"""The smallest amounts of all learners may fill this share of the time. The rest lets the best of them do more."""
_BORROWED = 0.25
"""A learner may take this share of the later learners' time, rather than start again with smaller amounts."""
_GRACE = 0.03
"""The share of the whole budget by which a learner may be late before its work is thrown away."""
_LONGEST_FIT = 0.5
"""A fit cannot be interrupted, so in the worst case it may take no more than this share of the time that is left."""
_LEAST_FOR_FITTING = 0.25
"""Fitting gets at least this share of the budget, however long scoring is expected to take."""


@dataclass(frozen=True)
class Pace:
    """What a learner's first fits have shown. The defaults stand for a learner that has not been tried."""

    slowdown: float = 1.0
    """The seconds that they took, divided by their estimate."""
    reach: float = 1.0
    """The rounds for which boosting went on gaining, divided by the usual number."""


class Work(Protocol):
    """One learner on every split. Seconds are wall time at the given pace."""

    @property
    def name(self) -> str: ...

    @property
    def worth(self) -> float: ...

    def options(self, pace: Pace, *, however_few_rows: bool = False) -> Sequence[Amounts]:
        """The amounts that are worth fitting, from the most work to the least."""

    def seconds(self, amounts: Amounts, pace: Pace) -> float:
        """For all of its fits."""

    def seconds_after_start(self, amounts: Amounts, pace: Pace) -> float:
        """For the fits that remain after an attempt, which makes one fit on each worker."""

    def longest_fit(self, amounts: Amounts, pace: Pace) -> float:
        """The seconds of one fit that never stops early."""


AnyWork = TypeVar("AnyWork", bound=Work)


@dataclass(frozen=True)
class Attempt:
    """A learner's first few fits with some amounts."""

    amounts: Amounts
    pace: Pace


@dataclass(frozen=True)
class Turn:
    """A learner's part of the budget. Moments are given as the seconds that will then be left."""

    ends_at: float
    latest: float
    is_needed: bool
    """True while the stack has no member. The learner is then fitted even if that overruns the budget."""


class Outcome(Enum):
    FINISH = "make the remaining fits with the amounts of the last attempt"
    LEAVE_OUT = "do without this learner"


def fitting_seconds(budget: float, scoring: float) -> float:
    """The part of a budget that is for fitting, if scoring is expected to take so many seconds."""
    return max(_LEAST_FOR_FITTING * budget, budget - scoring)


def admitted(works: Sequence[AnyWork], first_layer: Collection[str], left: float) -> list[AnyWork]:
    """The learners that get a turn. The slowest for their worth are left out, but never the whole first layer."""
    least = {work.name: least_seconds(work, Pace()) for work in works}
    kept = min((work for work in works if work.name in first_layer), key=lambda work: least[work.name] / work.worth)
    for work in sorted(works, key=lambda work: -least[work.name] / work.worth):
        if work is not kept and sum(least.values()) > _ROOM_FOR_THE_LEAST * left:
            del least[work.name]
    return [work for work in works if work.name in least]


def in_turn_order(works: Sequence[AnyWork]) -> list[AnyWork]:
    return sorted(works, key=lambda work: work.seconds(Amounts(), Pace()) / work.worth)


def in_reserve_order(works: Sequence[AnyWork]) -> list[AnyWork]:
    """The order in which learners that were left out stand in for ones that failed."""
    return sorted(works, key=lambda work: least_seconds(work, Pace()) / work.worth)


def turn_of(work: Work, later: Sequence[Work], left: float, budget: float, *, is_needed: bool) -> Turn:
    """`later` are the learners that have still to take their turns."""
    ends_at = left * (1 - work.worth / sum(each.worth for each in [work, *later]))
    return Turn(ends_at, (1 - _BORROWED) * ends_at - _GRACE * budget, is_needed)


def next_step(work: Work, turn: Turn, attempts: Sequence[Attempt], left: float) -> Amounts | Outcome:
    """The amounts of the learner's next attempt, or how its turn ends."""
    if attempts and _settles(work, turn, attempts, left):
        return Outcome.FINISH
    pace = attempts[-1].pace if attempts else Pace()
    however_few_rows = not attempts or (turn.is_needed and least_seconds(work, pace) > left)
    options = work.options(pace, however_few_rows=however_few_rows)
    share = _AIMS[len(attempts)] * (left - turn.ends_at)
    longest = max(share, _LONGEST_FIT * left)
    affordable = (
        each for each in options if work.seconds(each, pace) <= share and work.longest_fit(each, pace) <= longest
    )
    amounts = next(affordable, options[-1])
    has_started = bool(attempts) and amounts == attempts[-1].amounts
    if not turn.is_needed and not has_started and work.seconds(amounts, pace) > left:
        return Outcome.LEAVE_OUT
    return amounts


def is_overdue(turn: Turn, left: float, budget: float) -> bool:
    """Whether to stop a learner's remaining fits and do without it."""
    return not turn.is_needed and left < -_GRACE * budget


def least_seconds(work: Work, pace: Pace) -> float:
    """For the smallest amounts that are worth fitting."""
    return work.seconds(work.options(pace)[-1], pace)


def _settles(work: Work, turn: Turn, attempts: Sequence[Attempt], left: float) -> bool:
    """Whether the last attempt's amounts are the ones to keep."""
    last = attempts[-1]
    if len(attempts) == len(_AIMS):
        return True
    if len(attempts) == 1 and last.amounts != Amounts():  # It was cut only to measure the pace.
        return False
    remaining = work.seconds_after_start(last.amounts, last.pace)
    return remaining == 0 or left - remaining >= turn.latest
