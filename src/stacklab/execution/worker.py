"""What runs in a worker process."""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from stacklab.execution.signals import interruptible
from stacklab.stacking.units import Unit, UnitResult, compute


def work(number: int, unit: Unit) -> tuple[int, UnitResult]:
    """Returns `number` with the result, since units finish in any order."""
    with undisturbed(), contextlib.redirect_stdout(sys.stderr):
        return number, compute(unit)


@contextlib.contextmanager
def undisturbed() -> Iterator[None]:
    """Run the block on one thread, so that results do not depend on the cores. The libraries' warnings are hidden."""
    with interruptible(), _thread_pools(len(sys.modules)).limit(limits=1), warnings.catch_warnings(action="ignore"):
        yield


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes longer than a quick unit, so it is done again only after an import."""
    return ThreadpoolController()
