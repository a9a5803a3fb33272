"""Fitting a stack's members within a number of seconds. This reads the clock and runs fits; `scheduling` decides."""

import hashlib
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

from stacklab.execution.cache import unit_keys
from stacklab.execution.unit_runner import UnitRunner
from stacklab.learners.amounts import Amounts
from stacklab.scheduling import decisions
from stacklab.scheduling.costs import scoring_seconds
from stacklab.scheduling.decisions import Attempt, Outcome, Pace, Turn
from stacklab.scheduling.workload import Workload, measured_pace
from stacklab.stacking.layers import FirstStage, fit_members
from stacklab.stacking.members import Done, failures, plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import Unit, UnitResult

AmountsByLearner = dict[str, Amounts | None]
"""None stands for a learner that is left out."""


@dataclass(frozen=True)
class _Fitted:
    amounts: Amounts
    by_split: list[Done]

    @property
    def has_failed(self) -> bool:
        return any(map(failures, self.by_split))


@dataclass(frozen=True)
class _Clock:
    budget: float
    deadline: float

    @property
    def left(self) -> float:
        return self.deadline - time.monotonic()


def fit_within(
    budget: float, spec: StackSpec, splits: list[SplitData], run: UnitRunner
) -> tuple[AmountsByLearner, Generator[tuple[int, FirstStage], None, None]]:
    """The amounts that the budget bought, and each split's members as `fit_members` gives them.

    The cache keeps the amounts, so the same command does the same work again.
    """
    key = _cache_key(budget, spec, splits, run.workers) if run.cache else ""
    if run.cache and (known := run.cache.get(key)):
        amounts = {name: None if own is None else Amounts(**own) for name, own in known.params[0].items()}
        return amounts, fit_members(spec.within(amounts), splits, run)
    amounts, stages = _fit_layers(budget, spec, splits, run)
    if run.cache:
        run.cache.put(key, UnitResult(params=[{name: own and own.model_dump() for name, own in amounts.items()}]))
    return amounts, (pair for pair in enumerate(stages))


def _fit_layers(
    budget: float, spec: StackSpec, splits: list[SplitData], run: UnitRunner
) -> tuple[AmountsByLearner, list[FirstStage]]:
    scoring = sum(scoring_seconds(data, len(spec.learners)) for data in splits)
    clock = _Clock(budget, time.monotonic() + decisions.fitting_seconds(budget, scoring))
    works = {each.name: Workload(each.for_rows(spec.sized_for), splits, spec, run.workers) for each in spec.learners}
    waiting = decisions.admitted(list(works.values()), [learner.name for learner in spec.layers[0]], clock.left)
    stages = [FirstStage(spec, data) for data in splits]
    fitted: dict[str, _Fitted] = {}
    for learners in spec.layers:
        inputs = [stage.next_data() for stage in stages]
        layer = {each.name: Workload(works[each.name].learner, inputs, spec, run.workers) for each in learners}
        turns = decisions.in_turn_order([layer[work.name] for work in waiting if work.name in layer])
        waiting = [work for work in waiting if work.name not in layer]
        for number, work in enumerate(turns):
            is_needed = all(each.has_failed for each in fitted.values())
            fitted |= _take_turn(work, [*turns[number + 1 :], *waiting], clock, run, is_needed=is_needed)
        for work in decisions.in_reserve_order([work for work in layer.values() if work.name not in fitted]):
            if _all_failed_on_a_split([fitted[name] for name in layer if name in fitted]):
                fitted |= _take_turn(work, waiting, clock, run, is_needed=True)
        if members := [fitted[name] for name in layer if name in fitted]:
            for number, stage in enumerate(stages):
                stage.add_layer([pair for each in members for pair in each.by_split[number]])
    return {name: fitted[name].amounts if name in fitted else None for name in works}, stages


def _take_turn(
    work: Workload, later: list[Workload], clock: _Clock, run: UnitRunner, *, is_needed: bool
) -> dict[str, _Fitted]:
    """The learner's fits under its name, or nothing if there was no time for it."""
    turn = decisions.turn_of(work, later, clock.left, clock.budget, is_needed=is_needed)
    attempts: list[Attempt] = []
    while isinstance(step := decisions.next_step(work, turn, attempts, clock.left), Amounts):
        if not attempts or step != attempts[-1].amounts:
            plans = work.units(step)
            units = list(chain.from_iterable(plans))
            first = _in_order(units, dict(run(units[: run.workers])))
            pace = measured_pace(first, attempts[-1].pace if attempts else Pace())
        attempts.append(Attempt(step, pace))
    if step is Outcome.LEAVE_OUT or (rest := _run_until_overdue(units[len(first) :], turn, clock, run)) is None:
        return {}
    done = iter(first + rest)
    return {work.name: _Fitted(attempts[-1].amounts, [list(islice(done, len(plan))) for plan in plans])}


def _run_until_overdue(units: list[Unit], turn: Turn, clock: _Clock, run: UnitRunner) -> Done | None:
    results = {}
    with closing(run(units)) as finished:
        for number, result in finished:
            results[number] = result
            if len(results) < len(units) and decisions.is_overdue(turn, clock.left, clock.budget):
                return None
    return _in_order(units, results)


def _in_order(units: list[Unit], results: dict[int, UnitResult]) -> Done:
    return [(units[number], results[number]) for number in sorted(results)]


def _all_failed_on_a_split(learners: list[_Fitted]) -> bool:
    return any(all(map(failures, split)) for split in zip(*(each.by_split for each in learners), strict=True))


def _cache_key(budget: float, spec: StackSpec, splits: list[SplitData], workers: int) -> str:
    keys = unit_keys([unit for data in splits for unit in plan_units(spec.learners, data, spec)])
    return hashlib.sha256(repr((keys, spec.passthrough, budget, workers)).encode()).hexdigest()
