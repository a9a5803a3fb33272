"""One learner's fits on every split, with estimates of their time for any amounts."""

import math
from dataclasses import dataclass

from stacklab.learners.amounts import Amounts, limited
from stacklab.learners.learner import Learner
from stacklab.scheduling.costs import unit_seconds
from stacklab.scheduling.cutting import ever_less
from stacklab.scheduling.decisions import Pace
from stacklab.scheduling.rounds import expected_rounds, most_rounds, usual_rounds
from stacklab.stacking.members import Done, plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import Unit, UnitResult

_ENOUGH_ROWS, _ENOUGH_SHARE_OF_ROWS = 20_000, 0.25
"""A member that is fitted on fewer rows than both of these would add nothing to the others."""
_REACH_MARGIN = 1.25
"""Boosting stops at another round in every fold, so estimates allow for more rounds than were seen."""
_NOISE_SECONDS = 0.1
"""It is added to both a measured time and its estimate, since the ratio of two very short times means little."""


@dataclass(frozen=True, eq=False)
class Workload:
    """The `Work` that the budget's decisions are about."""

    learner: Learner
    splits: list[SplitData]
    spec: StackSpec
    workers: int

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def worth(self) -> float:
        return self.learner.limits.worth

    def units(self, amounts: Amounts) -> list[list[Unit]]:
        """The work units of each split."""
        learner = limited(self.learner, amounts)
        return [plan_units([learner], data, self.spec) for data in self.splits]

    def options(self, pace: Pace, *, however_few_rows: bool = False) -> list[Amounts]:
        rows = max(len(fit) for fit, _ in self.splits[0].folds)
        enough = 0 if however_few_rows else min(_ENOUGH_ROWS, _ENOUGH_SHARE_OF_ROWS * rows)
        options = ever_less(self.learner, self.spec.tuning, rows, pace.reach)
        return [amounts for amounts in options if amounts.rows is None or amounts.rows >= enough]

    def seconds(self, amounts: Amounts, pace: Pace) -> float:
        return self._seconds(amounts, pace, done=0)

    def seconds_after_start(self, amounts: Amounts, pace: Pace) -> float:
        return self._seconds(amounts, pace, done=self.workers)

    def longest_fit(self, amounts: Amounts, pace: Pace) -> float:
        unit = self._units_of_largest_split(amounts)[0]
        return pace.slowdown * unit_seconds(unit, most_rounds(unit.learner))

    def _seconds(self, amounts: Amounts, pace: Pace, done: int) -> float:
        """Workers take the units in waves, and the last wave leaves some of them idle."""
        units, reach = self._units_of_largest_split(amounts), _REACH_MARGIN * pace.reach
        total = sum(unit_seconds(unit, expected_rounds(unit.learner, _fit_rows(unit), reach)) for unit in units)
        waves = math.ceil(max(0, len(units) * len(self.splits) - done) / self.workers)
        return pace.slowdown * waves * total / len(units)

    def _units_of_largest_split(self, amounts: Amounts) -> list[Unit]:
        largest = max(self.splits, key=lambda data: len(data.rows))
        return plan_units([limited(self.learner, amounts)], largest, self.spec)


def measured_pace(done: Done, earlier: Pace) -> Pace:
    """What these fits of one learner show. `earlier` is what was known before them."""
    taken, estimated, reach = _NOISE_SECONDS, _NOISE_SECONDS, earlier.reach
    for unit, result in done:
        learner, rounds = unit.learner, None
        if best := _best_round(learner, result):
            most = most_rounds(learner) or best
            rounds = min(best + (learner.limits.early_stopping or 0), most)
            seen = best / usual_rounds(learner, _fit_rows(unit))
            reach = seen if rounds < most else max(seen, reach)  # A fit that ran out of rounds might have gone on.
        taken += result.seconds
        estimated += unit_seconds(unit, rounds)
    return Pace(taken / estimated, reach)


def _best_round(learner: Learner, result: UnitResult) -> int | None:
    """The round that early stopping kept, if the learner stops early."""
    if not learner.limits.early_stopping or not learner.adapter.rounds or not result.params:
        return None
    return result.params[0].get(learner.adapter.rounds)


def _fit_rows(unit: Unit) -> int:
    rows = len(unit.folds[0][0]) if unit.folds else len(unit.rows)
    return min(rows, unit.learner.limits.most_rows or rows)
