"""Fitting a stack's members within a number of seconds.

Learners take turns, the cheapest for its worth first. Each gets its share of the time that is left, so what a cheap one
does not need goes to the others. A small fit shows how far its estimate is off, which settles its amounts; then it is
fitted on every split with those.
"""

import hashlib
import math
import time
from collections.abc import Generator
from contextlib import closing

from stacklab.execution.cache import unit_keys
from stacklab.execution.unit_runner import UnitRunner
from stacklab.learners.amounts import Amounts, limited
from stacklab.learners.learner import Learner
from stacklab.scheduling.costs import expected_rounds, most_rounds, scoring_seconds, unit_seconds, usual_rounds
from stacklab.scheduling.cutting import ever_less
from stacklab.stacking.layers import FirstStage, fit_members
from stacklab.stacking.members import Done, failures, plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import Unit, UnitResult

_PROBE_SHARE = 0.15
_GRACE = 0.03
"""The share of the budget by which a learner may be late before its work is thrown away."""
_ENOUGH_ROWS, _ENOUGH_SHARE_OF_ROWS = 20_000, 0.25
"""A member with less than both would add nothing to the others."""
_NOISE_SECONDS = 0.1


class Budget:
    """`amounts` ends up with those of each learner, or None for one that is left out."""

    def __init__(self, seconds: float, spec: StackSpec, splits: list[SplitData], run: UnitRunner) -> None:
        self.seconds, self.spec, self.splits, self.run = seconds, spec, splits, run
        self.amounts: dict[str, Amounts | None] = dict.fromkeys(learner.name for learner in spec.learners)
        scoring = sum(scoring_seconds(spec, data) for data in splits)
        self._deadline = time.monotonic() + max(seconds / 4, seconds - scoring)
        self._waiting = [learner.for_rows(spec.sized_for) for learner in spec.learners]
        self._has_member = False
        self._reach = 1.0
        """How long the learner whose turn it is has been seen to go on gaining, over what is usual in boosting."""

    def fit_members(self) -> Generator[tuple[int, FirstStage], None, None]:
        """As `stacking.layers.fit_members`. The cache keeps the amounts too, so the same command does the same work."""
        cache = self.run.cache
        key = self._key() if cache else ""
        if cache and (known := cache.get(key)):
            self.amounts = {name: None if own is None else Amounts(**own) for name, own in known.params[0].items()}
            yield from fit_members(self.spec.within(self.amounts), self.splits, self.run)
            return
        stages = self._fit_in_turns()
        if cache:
            cache.put(key, UnitResult(params=[{name: own and own.model_dump() for name, own in self.amounts.items()}]))
        yield from enumerate(stages)

    def _fit_in_turns(self) -> list[FirstStage]:
        stages = [FirstStage(self.spec, data) for data in self.splits]
        by_name = {learner.name: learner for learner in self._waiting}
        self._leave_out_the_dearest()
        for layer in self.spec.layers:
            names, inputs = [learner.name for learner in layer], [stage.next_data() for stage in stages]
            turns = [learner for learner in self._waiting if learner.name in names]
            turns.sort(key=lambda learner: self._estimate(learner, inputs) / learner.limits.worth)
            done = {learner.name: self._take_turn(learner, inputs) for learner in turns}
            self._replace_failures(done, [by_name[name] for name in names], inputs)
            if fitted := [by_split for name in names if (by_split := done.get(name))]:
                for number, stage in enumerate(stages):
                    stage.add_layer([pair for by_split in fitted for pair in by_split[number]])
        return stages

    def _replace_failures(
        self, done: dict[str, list[Done] | None], layer: list[Learner], splits: list[SplitData]
    ) -> None:
        """While all that was fitted on some split has failed, a learner that had no time gets its turn after all."""
        spare = [learner for learner in layer if not done.get(learner.name)]
        for learner in sorted(spare, key=lambda learner: self._least(learner, splits) / learner.limits.worth):
            by_split = zip(*filter(None, done.values()), strict=True)
            if not any(all(map(failures, learners)) for learners in by_split):
                return
            self._waiting.append(learner)
            self._has_member = False
            done[learner.name] = self._take_turn(learner, splits)

    def _leave_out_the_dearest(self) -> None:
        """Until the least that is worth doing of the others leaves some time to do more."""
        least = {each.name: self._least(each, self.splits) for each in self._waiting}
        first = min(self.spec.layers[0], key=lambda learner: least[learner.name] / learner.limits.worth).name
        for learner in sorted(self._waiting, key=lambda learner: -least[learner.name] / learner.limits.worth):
            if learner.name != first and sum(least[each.name] for each in self._waiting) > 0.7 * self._left:
                self._waiting.remove(learner)

    def _take_turn(self, learner: Learner, splits: list[SplitData]) -> list[Done] | None:
        """Its units and their results by split, or None if there is no time for it."""
        ends = time.monotonic() + self._left * learner.limits.worth / sum(each.limits.worth for each in self._waiting)
        latest = ends + (self._deadline - ends) / 4 + _GRACE * self.seconds
        self._waiting.remove(learner)
        error, tried, self._reach = 1.0, None, 1.0
        for part in (_PROBE_SHARE, 1.0, 0.8):  # The last is for when the real amounts prove too dear after all.
            amounts = self._affordable(learner, splits, part * (ends - time.monotonic()), error, part == _PROBE_SHARE)
            plans = [plan_units([limited(learner, amounts)], data, self.spec) for data in splits]
            units = [unit for plan in plans for unit in plan]
            if amounts != tried:
                if self._has_member and self._seconds(units) * error > self._left:
                    return None
                tried, first = amounts, self._results(units[: self.run.workers], interruptible=False)
                error = self._learn_from(first)
            is_real = part != _PROBE_SHARE or amounts == Amounts()
            if is_real and (
                len(first) == len(units) or time.monotonic() + self._seconds(units[len(first) :]) * error <= latest
            ):
                break
        done = first + self._results(units[len(first) :], interruptible=self._has_member)
        if len(done) < len(units):
            return None
        self.amounts[learner.name] = amounts
        self._has_member |= not any(result.failure for _, result in done)
        results = iter(done)
        return [[next(results) for _ in plan] for plan in plans]

    def _affordable(
        self, learner: Learner, splits: list[SplitData], seconds: float, error: float, is_probe: bool
    ) -> Amounts:
        """The largest amounts that fit, and of which one fit that never stops early would still end in time."""
        least = self._least(learner, splits) * error
        for amounts in self._options(learner, however_few=is_probe or (not self._has_member and least > self._left)):
            cut = limited(learner, amounts)
            longest = unit_seconds(plan_units([cut], splits[0], self.spec)[0], most_rounds(cut))
            if self._estimate(cut, splits) * error <= seconds and longest * error <= max(seconds, self._left / 2):
                break
        return amounts

    def _options(self, learner: Learner, *, however_few: bool = False) -> list[Amounts]:
        rows = max(len(fit) for fit, _ in self.splits[0].folds)
        enough = 0 if however_few else min(_ENOUGH_ROWS, _ENOUGH_SHARE_OF_ROWS * rows)
        return [
            each for each in ever_less(learner, self.spec.tuning, rows, self._reach) if (each.rows or rows) >= enough
        ]

    def _learn_from(self, done: Done) -> float:
        """Note how far boosting went, and return the time taken over the estimate."""
        taken, estimated = _NOISE_SECONDS, _NOISE_SECONDS
        for unit, result in done:
            learner, rounds = unit.learner, None
            if (
                learner.limits.early_stopping
                and result.params
                and (best := result.params[0].get(learner.adapter.rounds or ""))
            ):
                most = most_rounds(learner) or best
                rounds = min(best + learner.limits.early_stopping, most)
                reach = best / usual_rounds(learner, _fit_rows(unit))
                self._reach = reach if rounds < most else max(reach, self._reach)
            taken, estimated = taken + result.seconds, estimated + unit_seconds(unit, rounds)
        return taken / estimated

    def _least(self, learner: Learner, splits: list[SplitData]) -> float:
        """The seconds of the least that is worth doing."""
        return self._estimate(limited(learner, self._options(learner)[-1]), splits)

    def _estimate(self, learner: Learner, splits: list[SplitData]) -> float:
        largest = max(splits, key=lambda data: len(data.rows))
        return self._seconds(plan_units([learner], largest, self.spec), len(splits))

    def _seconds(self, units: list[Unit], times: int = 1) -> float:
        """Of wall time. The last units leave some workers idle."""
        total = sum(
            unit_seconds(unit, expected_rounds(unit.learner, _fit_rows(unit), 1.25 * self._reach)) for unit in units
        )
        return total / len(units) * math.ceil(times * len(units) / self.run.workers) if units else 0.0

    def _results(self, units: list[Unit], *, interruptible: bool) -> Done:
        """In order. There are none if the time ran out before the end."""
        results = {}
        with closing(self.run(units)) as finished:
            for number, result in finished:
                results[number] = result
                if interruptible and len(results) < len(units) and self._left < -_GRACE * self.seconds:
                    return []
        return [(unit, results[number]) for number, unit in enumerate(units)]

    @property
    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _key(self) -> str:
        keys = unit_keys([unit for data in self.splits for unit in plan_units(self.spec.learners, data, self.spec)])
        return hashlib.sha256(repr((keys, self.spec.passthrough, self.seconds, self.run.workers)).encode()).hexdigest()


def _fit_rows(unit: Unit) -> int:
    rows = len(unit.folds[0][0]) if unit.folds else len(unit.rows)
    return min(rows, unit.learner.limits.most_rows or rows)
