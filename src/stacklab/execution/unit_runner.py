"""Getting the results of work units: from the cache where it has them, else from an executor."""

from contextlib import closing
from dataclasses import dataclass
from typing import Protocol

from stacklab.execution.cache import Cache, unit_key
from stacklab.execution.executors import Executor
from stacklab.stacking.units import Unit, UnitResult


class Progress(Protocol):
    def expect(self, units: int) -> None:
        """The workers have been given this many more units."""

    def advance(self) -> None: ...


@dataclass
class UnitRunner:
    executor: Executor
    cache: Cache | None
    progress: Progress
    computed: int = 0
    cache_hits: int = 0

    def __call__(self, units: list[Unit]) -> list[UnitResult]:
        keys = [unit_key(unit) for unit in units] if self.cache else []
        results = {number: hit for number, key in enumerate(keys) if self.cache and (hit := self.cache.get(key))}
        missing = [number for number in range(len(units)) if number not in results]
        self.cache_hits += len(results)
        if missing:
            self._compute(units, missing, keys, results)
        return [results[number] for number in range(len(units))]

    def _compute(self, units: list[Unit], missing: list[int], keys: list[str], results: dict[int, UnitResult]) -> None:
        expected = iter([len(missing)])  # An executor starts again after a worker dies; the count must not.
        finished = self.executor.run([units[n] for n in missing], lambda: self.progress.expect(next(expected, 0)))
        with closing(finished):
            for position, result in finished:
                results[missing[position]] = result
                if self.cache:
                    self.cache.put(keys[missing[position]], result)
                self.computed += 1
                self.progress.advance()
