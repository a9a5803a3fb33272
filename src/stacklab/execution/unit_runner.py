"""Getting the results of work units: from the cache where it has them, else from an executor."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache as once
from typing import Protocol

from stacklab.execution.cache import Cache, family_keys, sized_key
from stacklab.execution.executors import Executor
from stacklab.execution.signals import time_limit
from stacklab.scheduling.costs import unit_seconds
from stacklab.stacking.layers import Finished
from stacklab.stacking.units import Unit


class Progress(Protocol):
    def expect(self, units: list[Unit], seconds: list[float], workers: int) -> None:
        """The workers have been given these units, in this order, each with its estimated time."""

    def advance(self, position: int) -> None:
        """The unit at this position has finished."""


@dataclass
class UnitRunner:
    """Gives the results of units as they come, and counts where they came from."""

    executor: Executor
    cache: Cache | None
    progress: Progress
    computed: int = 0
    cache_hits: int = 0

    @property
    def workers(self) -> int:
        return self.executor.workers

    def __call__(self, units: list[Unit], patience: Callable[[], float] = lambda: math.inf) -> Finished:
        """`patience` gives the seconds to wait for the next result. After them, OutOfTime ends the remaining units."""
        families, missing = family_keys(units) if self.cache else [], []
        keys = [sized_key(family, unit.trials) for family, unit in zip(families, units, strict=False)]
        for number in range(len(units)):
            if self.cache and (hit := self.cache.get(keys[number])):
                self.cache_hits += 1
                yield number, replace(hit, history=None)
            else:
                missing.append(number)
        if not missing:
            return
        seconds = {number: unit_seconds(units[number]) for number in missing}
        if self.workers > 1:  # The slowest units of the last split go first, so that no core is idle at the end.
            last = units[missing[-1]].rows
            missing.sort(key=lambda number: (1, -seconds[number]) if units[number].rows is last else (0, 0.0))
        ordered = [units[number] for number in missing]
        if self.cache:
            histories = [self.cache.history(families[number], units[number].trials) for number in missing]
            ordered = [replace(unit, earlier=own) for unit, own in zip(ordered, histories, strict=True)]
        # An executor starts again after a worker dies; the progress must not.
        announce = once(lambda: self.progress.expect(ordered, [seconds[number] for number in missing], self.workers))
        finished = self.executor.run(ordered, announce)
        with closing(finished):
            for _ in missing:
                with time_limit(patience()):
                    position, result = next(finished)
                if self.cache:
                    self.cache.put(keys[missing[position]], result)
                self.computed += 1
                self.progress.advance(position)
                yield missing[position], replace(result, history=None)
            next(finished, None)  # An executor that is closed before its end would stop its workers.
