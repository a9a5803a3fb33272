"""One learner's fits on every split, with estimates of their time for any amounts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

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
    _estimates: dict[tuple[str, float], tuple[float, int]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def worth(self) -> float:
        return self.learner.limits.worth

    @property
    def is_in_portfolio(self) -> bool:
        return self.name in self.spec.portfolio

    @property
    def is_repeated(self) -> bool:
        """Whether spare time goes to fitting it again. What stops early depends much on its seed."""
        return self.is_in_portfolio and bool(self.learner.limits.early_stopping) and not self.learner.space

    def units(self, amounts: Amounts) -> list[list[Unit]]:
        """The work units of each split."""
        learner = limited(self.learner, amounts)
        return [plan_units([learner], data, self.spec) for data in self.splits]

    def options(self, pace: Pace, *, however_few_rows: bool = False) -> list[Amounts]:
        rows = max(len(fit) for fit, _ in self.splits[0].folds)
        share = 1.0 if self.is_in_portfolio else _ENOUGH_SHARE_OF_ROWS  # A portfolio has whole members to take instead.
        enough = 0 if however_few_rows else min(_ENOUGH_ROWS, share * rows)
        options = ever_less(self.learner, self.spec.tuning, rows, pace.reach)
        return [amounts for amounts in options if amounts.rows is None or amounts.rows >= enough]

    def seconds(self, amounts: Amounts, pace: Pace) -> float:
        return self.seconds_of(self.unit_count(amounts), amounts, pace)

    def seconds_after_start(self, amounts: Amounts, pace: Pace) -> float:
        return self.seconds_of(max(0, self.unit_count(amounts) - self.workers), amounts, pace)

    def longest_fit(self, amounts: Amounts, pace: Pace) -> float:
        unit = self._units_of_largest_split(amounts)[0]
        return pace.slowdown * unit_seconds(unit, most_rounds(unit.learner))

    def unit_count(self, amounts: Amounts) -> int:
        return self._estimate(amounts, reach=1.0)[1]

    def seconds_of(self, units: int, amounts: Amounts, pace: Pace) -> float:
        """Workers take so many units in waves, and the last wave leaves some of them idle."""
        return math.ceil(units / self.workers) * self.seconds_a_unit(amounts, pace)

    def seconds_a_unit(self, amounts: Amounts, pace: Pace) -> float:
        return pace.slowdown * self._estimate(amounts, pace.reach)[0]

    def _estimate(self, amounts: Amounts, reach: float) -> tuple[float, int]:
        """The mean seconds of a unit, and the number of units on all splits."""
        if (key := (repr(amounts), reach)) not in self._estimates:
            units, reach = self._units_of_largest_split(amounts), _REACH_MARGIN * reach
            total = sum(unit_seconds(unit, expected_rounds(unit.learner, _fit_rows(unit), reach)) for unit in units)
            self._estimates[key] = total / len(units), len(units) * len(self.splits)
        return self._estimates[key]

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


def likely_pace(work: Workload, known: Sequence[tuple[Workload, Pace]]) -> Pace:
    """A guess from other learners on this table: from those with the same estimator, if there are any."""
    alike = [pace for other, pace in known if type(other.learner.sample) is type(work.learner.sample)]
    if not (paces := alike or [pace for _, pace in known]):
        return Pace()
    reach = geometric_mean(each.reach for each in paces) ** 0.5  # It depends on the learner as much as on the table.
    return Pace(geometric_mean(each.slowdown for each in paces), reach)


def _best_round(learner: Learner, result: UnitResult) -> int | None:
    """The round that early stopping kept, if the learner stops early."""
    if not learner.limits.early_stopping or not learner.adapter.rounds or not result.params:
        return None
    return result.params[0].get(learner.adapter.rounds)


def _fit_rows(unit: Unit) -> int:
    rows = len(unit.folds[0][0]) if unit.folds else len(unit.rows)
    return min(rows, unit.learner.limits.most_rows or rows)
