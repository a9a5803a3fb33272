"""Making learners' fits against the clock."""

import math
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stacklab.execution.ledger import Ledger
from stacklab.execution.signals import OutOfTime
from stacklab.execution.unit_runner import UnitRunner
from stacklab.learners.amounts import Amounts
from stacklab.scheduling.decisions import Pace
from stacklab.scheduling.workload import Workload, measured_pace
from stacklab.stacking.members import Done, failures
from stacklab.stacking.units import Unit, UnitResult

Place = tuple[int, int]
"""A unit's split, and its position among the learner's units of that split."""


@dataclass(eq=False)
class Fits:
    """One learner's fits with certain amounts, of which some may have been made."""

    work: Workload
    amounts: Amounts = field(default_factory=Amounts)
    pace: Pace = field(default_factory=Pace)
    results: dict[Place, UnitResult] = field(default_factory=dict)

    @cached_property
    def units(self) -> dict[Place, Unit]:
        plans = enumerate(self.work.units(self.amounts))
        return {(split, position): unit for split, plan in plans for position, unit in enumerate(plan)}

    @property
    def missing(self) -> list[Place]:
        return [place for place in self.units if place not in self.results]

    @cached_property
    def count(self) -> int:
        return self.work.unit_count(self.amounts)

    @property
    def seconds(self) -> float:
        """The wall time that the missing fits add to a batch."""
        return self.seconds_a_fit * (self.count - len(self.results)) / self.work.workers

    @property
    def seconds_a_fit(self) -> float:
        return self.work.seconds_a_unit(self.amounts, self.pace)

    @property
    def seconds_alone(self) -> float:
        return self.work.seconds_of(self.count - len(self.results), self.amounts, self.pace)

    @property
    def has_failed(self) -> bool:
        return bool(failures(self.done()))

    @property
    def first_held(self) -> np.ndarray:
        """Its predictions, beginning with those for the rows that the first fold of the first split holds out."""
        held = self.results[0, 0].held
        assert held is not None
        return held

    def done(self, split: int | None = None) -> Done:
        """Of one split, or of all."""
        return [(self.units[place], self.results[place]) for place in sorted(self.results) if split in (None, place[0])]

    def once_more(self) -> "Fits":
        """With one more repeat, whose units follow those that are made."""
        repeats = (self.amounts.repeats or 1) + 1
        return Fits(self.work, self.amounts.model_copy(update={"repeats": repeats}), self.pace, dict(self.results))


@dataclass(frozen=True)
class Fitter:
    run: UnitRunner
    ledger: Ledger

    def make(
        self,
        finishing: Sequence[Fits] = (),
        starting: Sequence[Fits] = (),
        first_few: int | None = None,
        *,
        gives_up_at: float,
        longest_wait: float = math.inf,
    ) -> None:
        """Make all the missing fits of some learners, and the first few of others, which show their pace.

        By default those are one for each worker. It gives up when only `gives_up_at` seconds are left, or when no
        fit has ended for `longest_wait` seconds.
        """
        wanted = [(fits, place) for fits in finishing for place in fits.missing]
        wanted += [(fits, place) for fits in starting for place in fits.missing[: first_few or self.run.workers]]
        units = [fits.units[place] for fits, place in wanted]
        finished = self.run(units, patience=lambda: min(longest_wait, self.ledger.left - gives_up_at))
        with suppress(OutOfTime), closing(finished):
            for number, result in finished:
                fits, place = wanted[number]
                fits.results[place] = result
                self.ledger.save()
        for fits in (*finishing, *starting):
            fits.pace = measured_pace(fits.done(), fits.pace) if fits.results else fits.pace
