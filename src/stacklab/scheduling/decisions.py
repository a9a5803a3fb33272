"""What a budget does next. These are pure functions of the estimates, the measurements and the seconds that are left.

Learners take turns, the cheapest for its worth first. Each gets its share of the time that is left, so what a cheap one
does not need goes to the others. A turn starts with a small fit, which shows how wrong the estimates are. That settles
the learner's amounts, and it is then fitted on every split with those.
"""

import math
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
"""Not every fit can be interrupted, so in the worst case one may take only this share of the time that is left."""
_LEAST_FOR_FITTING = 0.25
"""Fitting gets at least this share of the budget, however long scoring is expected to take."""
_PATIENCE, _SECONDS_TO_START = 3.0, 4.0
"""A fit counts as too slow only after so many times the expected seconds, and the time for workers to start."""
_WORTH_A_TURN = 0.1
"""With less than this share of the budget left, a learner that was left out gets no second chance."""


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
    """Until then it may go on, rather than start again with smaller amounts."""
    gives_up_at: float
    """Its work is thrown away if it is not finished by then."""
    is_needed: bool = False
    """True while the stack has no member. The learner may then overrun the budget, unless another would by less."""

    @property
    def attempts_end_at(self) -> float:
        """One slow fit must not take the time of the learners that come later."""
        return self.gives_up_at if self.is_needed else self.latest


class Outcome(Enum):
    FINISH = "make the remaining fits with the amounts of the last attempt"
    LEAVE_OUT = "do without this learner"


def fitting_seconds(budget: float, scoring: float) -> float:
    """The part of a budget that is for fitting, if scoring is expected to take so many seconds."""
    return max(_LEAST_FOR_FITTING * budget, budget - scoring)


def admitted(works: Sequence[AnyWork], needed: Collection[str], left: float) -> list[AnyWork]:
    """The learners that get a turn. The slowest for their worth are left out, but never all those that are `needed`."""
    least = {work.name: least_seconds(work, Pace()) for work in works}
    kept = next(iter(in_reserve_order([work for work in works if work.name in needed])), None)
    for work in sorted(works, key=lambda work: -least[work.name] / work.worth):
        if work is not kept and sum(least.values()) > _ROOM_FOR_THE_LEAST * left:
            del least[work.name]
    return [work for work in works if work.name in least]


def in_turn_order(works: Sequence[AnyWork]) -> list[AnyWork]:
    return sorted(works, key=lambda work: work.seconds(Amounts(), Pace()) / work.worth)


def in_reserve_order(works: Sequence[AnyWork]) -> list[AnyWork]:
    """The order in which learners that were left out stand in for ones that failed."""
    return sorted(works, key=lambda work: least_seconds(work, Pace()) / work.worth)


def turn_of(work: Work, later: Sequence[Work], left: float, budget: float, stand_ins: Sequence[Work] | None) -> Turn:
    """`later` are the learners that have still to take their turns.

    While the stack has no member, `stand_ins` are the learners that could be fitted instead. After that it is None.
    """
    ends_at = left * (1 - work.worth / sum(each.worth for each in [work, *later]))
    latest = (1 - _BORROWED) * ends_at - _GRACE * budget
    if stand_ins is None:
        return Turn(ends_at, latest, last_moment(budget))
    instead = min((least_seconds(each, Pace()) for each in stand_ins), default=math.inf)
    return Turn(ends_at, latest, min(latest, left - _PATIENCE * instead - _SECONDS_TO_START), is_needed=True)


def next_step(work: Work, turn: Turn, attempts: Sequence[Attempt], left: float) -> Amounts | Outcome:
    """The amounts of the learner's next attempt, or how its turn ends."""
    if attempts and _settles(work, turn, attempts, left):
        remaining = work.seconds_after_start(attempts[-1].amounts, attempts[-1].pace)
        return Outcome.LEAVE_OUT if remaining > max(0, left - turn.gives_up_at) else Outcome.FINISH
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
    if not has_started and work.seconds(amounts, pace) > (left - turn.gives_up_at if turn.is_needed else left):
        return Outcome.LEAVE_OUT
    return amounts


def last_moment(budget: float) -> float:
    """When unfinished work is thrown away, which is a little after the budget's end."""
    return -_GRACE * budget


def longest_wait(longest_fit: float, left: float) -> float:
    """How long a batch may go without a result, before the fits that are running count as far too slow."""
    return max(_PATIENCE * longest_fit + _SECONDS_TO_START, _BORROWED * left)


def share_of(later: Sequence[Work], others: Sequence[Work], left: float) -> float:
    """The seconds to keep for the `later` learners: their share by worth, or less if they will not need it."""
    worth = sum(each.worth for each in later) / sum(each.worth for each in [*later, *others])
    return max(0.0, min(worth * left, _PATIENCE * sum(each.seconds(Amounts(), Pace()) for each in later)))


def deserves_another_turn(work: Work, pace: Pace, left: float, budget: float) -> bool:
    """Whether a learner that was left out should get the time that the others did not need."""
    return left > _WORTH_A_TURN * budget and least_seconds(work, pace) < _ROOM_FOR_THE_LEAST * left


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
