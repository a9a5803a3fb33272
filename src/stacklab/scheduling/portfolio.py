"""A portfolio is a long list of learners, the most useful first. This decides which of them a run fits."""

import math
from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np
from pydantic import Field, PositiveInt

from stacklab.core.validation import Section
from stacklab.scheduling.costs import reference_seconds
from stacklab.stacking.members import plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData

_SECONDS_FOR_1000_ROWS, _GROWTH = 36.0, 0.55
_FEWEST_MEMBERS = 3
_LEADERS = 5
"""Only so many members may be cut before any other is fitted. The rest are fitted whole, or wait until the end."""
_MILD_CUT = 3.0
"""A leader must be affordable after its work is divided by this."""
_BATCH = 0.35
"""The share of the time that is left for which members are started together, before their pace is known."""


class Order(Section):
    """The order that suits a number of training rows."""

    rows: PositiveInt
    order: list[str] = Field(min_length=1)


class Timed(Protocol):
    @property
    def seconds(self) -> float:
        """The wall time that it adds to a batch."""

    @property
    def seconds_alone(self) -> float:
        """Its wall time by itself, which is longer if it cannot occupy every worker."""

    @property
    def seconds_a_fit(self) -> float: ...


Item = TypeVar("Item", bound=Timed)


def order_for(orders: Sequence[Order], rows: int) -> list[str]:
    """A member's place moves steadily from one order to the next, with the logarithm of the rows."""
    orders = sorted(orders, key=lambda each: each.rows)
    names = list(dict.fromkeys(name for each in orders for name in each.order))
    sizes = [math.log(each.rows) for each in orders]

    def place(name: str) -> float:
        places = [each.order.index(name) if name in each.order else len(names) for each in orders]
        return float(np.interp(math.log(rows), sizes, np.log1p(places)))

    return sorted(names, key=place)


def allowance(rows: int) -> float:
    """The core seconds that one split gets when there is no budget."""
    return _SECONDS_FOR_1000_ROWS * (rows / 1000) ** _GROWTH


def bought(spec: StackSpec, data: SplitData, seconds: float) -> list[str]:
    """The members whose estimates for this split fit into so many core seconds.

    The estimates are those of the reference machine, so the answer is the same on every machine.
    """
    names: list[str] = []
    for learner in (each for each in spec.layers[0] if each.name in spec.portfolio):
        cost = sum(map(reference_seconds, plan_units([learner], data, spec)))
        if cost <= seconds or len(names) < _FEWEST_MEMBERS:
            names.append(learner.name)
            seconds -= cost
    return names


def leaders(members: Sequence[Item], left: float) -> list[Item]:
    """Those of the first members that the time allows with a mild cut. The very first is always one."""
    chosen = list(members[:1])
    for member in members[1:_LEADERS]:
        if sum(each.seconds for each in [*chosen, member]) <= _MILD_CUT * left:
            chosen.append(member)
    return chosen


def is_ample(items: Sequence[Timed], left: float) -> bool:
    """Whether they can all be started whole, with room for their estimates to be far too low."""
    return sum(each.seconds for each in items) <= _BATCH * left


def next_batch(started: Sequence[Item], waiting: Sequence[Item], left: float) -> tuple[list[Item], list[Item]]:
    """Which of the started members to finish, and which of the waiting ones to start beside them."""
    finishing = _affordable(started, left, left)
    left -= sum(each.seconds for each in finishing)
    return finishing, _affordable(waiting, left, _BATCH * left)


def _affordable(items: Sequence[Item], left: float, enough: float) -> list[Item]:
    """In their order, passing over any that is too dear, until their seconds are `enough`."""
    chosen: list[Item] = []
    for item in items:
        spent = sum(each.seconds for each in chosen)
        if max(spent + item.seconds, item.seconds_alone) > left:
            continue
        if chosen and spent + item.seconds > enough:
            break
        chosen.append(item)
    return chosen
