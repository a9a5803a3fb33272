"""Stopping cleanly. It imports nothing heavy, so that a new worker is protected before it loads the libraries."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stacklab.core.garbage import collect_rarely

_LONGEST_ALARM = 1e8


class OutOfTime(BaseException):
    """It is no Exception, so that a fit which it ends does not count as failed."""


def start_worker(driver: int, _code: str) -> None:
    """Prepare a worker. `_code` identifies the user's code, so that joblib replaces its workers when that changes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the driver's to handle.
    threading.Thread(target=_exit_with, args=(driver,), daemon=True).start()
    collect_rarely()


@contextmanager
def interruptible() -> Iterator[None]:
    """Make Ctrl-C end the block even if code inside catches it.

    scikit-learn's MLP catches it, and returns a half-trained model.
    """
    received = []

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    candidates = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    watched = [number for number in candidates if signal.getsignal(number) is signal.default_int_handler]
    for number in watched:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in watched:
            signal.signal(number, signal.default_int_handler)
    if received:
        raise KeyboardInterrupt


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """End the block with OutOfTime after so many seconds, even if code inside catches that.

    It takes the alarm signal. Where that is not to be had, as on Windows or in a thread, a block that began runs on.
    """
    if seconds <= 0:
        raise OutOfTime
    if seconds > _LONGEST_ALARM or not _is_alarm_free():
        yield
        return
    rung = []

    def ring(number: int, _frame: object) -> None:
        rung.append(number)
        raise OutOfTime

    usual = signal.signal(signal.SIGALRM, ring)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds)
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException:  # CatBoost, for one, turns it into a KeyboardInterrupt.
        if not rung:
            raise
    finally:
        signal.signal(signal.SIGALRM, usual)
    if rung:
        raise OutOfTime


def _is_alarm_free() -> bool:
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and hasattr(signal, "setitimer") and not signal.getitimer(signal.ITIMER_REAL)[0]


def _exit_with(driver: int) -> None:
    while os.getppid() == driver:
        time.sleep(0.2)
    os._exit(1)
