"""Where work units run."""

import os
import sys
import warnings
from collections.abc import Callable
from concurrent.futures.process import BrokenProcessPool
from typing import Protocol

from joblib import Parallel, delayed, effective_n_jobs

from stacklab.core.errors import StacklabError
from stacklab.execution.code import target_digest, user_modules
from stacklab.execution.signals import start_worker
from stacklab.execution.worker import work
from stacklab.stacking.layers import Finished
from stacklab.stacking.units import Unit

_DEATHS_IN_A_ROW = 3


class Executor(Protocol):
    """Computes work units, in any order."""

    @property
    def workers(self) -> int: ...

    def run(self, units: list[Unit], started: Callable[[], None]) -> Finished:
        """`started` is called once the workers have work."""

    def close(self) -> None: ...


class LocalExecutor:
    """Joblib's processes, which stay up between the jobs of a sweep."""

    def __init__(self, n_jobs: int | None) -> None:
        self.workers = effective_n_jobs(n_jobs or -1)

    def run(self, units: list[Unit], started: Callable[[], None]) -> Finished:
        pending, deaths = dict(enumerate(units)), 0
        while pending:
            try:
                for number, result in self._dispatch(dict(pending), started):
                    del pending[number]
                    deaths = 0
                    yield number, result
            except BrokenProcessPool:
                deaths += 1
                if deaths == _DEATHS_IN_A_ROW:
                    raise worker_keeps_dying(next(iter(pending.values()))) from None

    def close(self) -> None:
        """Joblib ends its workers when the process exits."""

    def _dispatch(self, units: dict[int, Unit], started: Callable[[], None]) -> Finished:
        targets = {target for unit in units.values() for target in unit.targets}
        digests = sorted(target_digest(target) for target in targets if user_modules([target]))
        parallel = Parallel(
            self.workers,
            return_as="generator_unordered",
            batch_size=1,
            pre_dispatch="2 * n_jobs",  # With more than its queue holds, loky can crash while it cancels them.
            max_nbytes="4M",  # Larger arrays are mapped from one file, which joblib removes also after a kill.
            initializer=start_worker,
            initargs=(os.getpid(), repr((sys.path, digests))),
        )
        results = parallel(delayed(work)(number, unit) for number, unit in units.items())
        try:
            started()
            for result in results:  # noqa: UP028 (`yield from` would close them outside the filter below)
                yield result
        finally:
            with warnings.catch_warnings(action="ignore"):  # Joblib warns of the units that it cancels.
                results.close()


def worker_keeps_dying(unit: Unit) -> StacklabError:
    return StacklabError(
        f"Workers keep dying, most likely in '{unit.learner.name}'. If memory ran out, lower n_jobs. "
        "What was finished is in the cache."
    )
