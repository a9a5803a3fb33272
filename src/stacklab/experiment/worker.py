"""What runs in a worker process."""

import contextlib
import os
import signal
import sys
import threading
import time
import warnings
from functools import lru_cache

from threadpoolctl import ThreadpoolController

from stacklab.stacking.units import Unit, UnitResult, compute


def work(number: int, unit: Unit) -> tuple[int, UnitResult]:
    """On one thread, so that results do not depend on the cores, and without the libraries' noise."""
    with (
        _thread_pools(len(sys.modules)).limit(limits=1),
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(sys.stderr),
    ):
        return number, compute(unit)


def start_worker(driver: int, _code: str) -> None:
    """`_code` identifies the user's code. Joblib replaces its workers when these arguments change."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle.
    threading.Thread(target=_exit_with, args=(driver,), daemon=True).start()


def _exit_with(driver: int) -> None:
    while os.getppid() == driver:
        time.sleep(0.2)
    os._exit(1)


@lru_cache(maxsize=1)
def _thread_pools(_modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes longer than a quick unit, so it is done again only after an import."""
    return ThreadpoolController()
