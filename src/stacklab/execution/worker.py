"""What runs in a worker process."""

import contextlib
import sys
import warnings
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from stacklab.execution.signals import interruptible
from stacklab.stacking.units import Unit, UnitResult, compute


def work(number: int, unit: Unit) -> tuple[int, UnitResult]:
    """On one thread, so that results do not depend on the cores, and without the libraries' noise."""
    with (
        interruptible(),
        _thread_pools(len(sys.modules)).limit(limits=1),
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(sys.stderr),
    ):
        return number, compute(unit)


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes longer than a quick unit, so it is done again only after an import."""
    return ThreadpoolController()
