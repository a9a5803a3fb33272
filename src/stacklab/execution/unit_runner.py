"""Getting the results of work units: from the cache where it has them, else from an executor."""

from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from stacklab.execution.cache import Cache, unit_keys
from stacklab.execution.executors import Executor
from stacklab.stacking.layers import Finished
from stacklab.stacking.units import Unit


class Progress(Protocol):
    def expect(self, units: int) -> None:
        """The workers have been given this many more units."""

    def advance(self) -> None: ...


@dataclass
class UnitRunner:
    """Gives the results of units as they come, and counts where they came from."""

    executor: Executor
    cache: Cache | None
    progress: Progress
    computed: int = 0
    cache_hits: int = 0

    def __call__(self, units: list[Unit]) -> Finished:
        keys, missing = unit_keys(units) if self.cache else [], []
        for number in range(len(units)):
            if self.cache and (hit := self.cache.get(keys[number])):
                self.cache_hits += 1
                yield number, hit
            else:
                missing.append(number)
        if not missing:
            return
        expected = iter([len(missing)])  # An executor starts again after a worker dies; the count must not.
        finished = self.executor.run([units[n] for n in missing], lambda: self.progress.expect(next(expected, 0)))
        with closing(finished):
            for position, result in finished:
                if self.cache:
                    self.cache.put(keys[missing[position]], result)
                self.computed += 1
                self.progress.advance()
                yield missing[position], result
