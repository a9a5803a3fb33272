"""Stopping cleanly. It imports nothing heavy, so that a new worker is protected before it loads the libraries."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stacklab.core.garbage import collect_rarely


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


def _exit_with(driver: int) -> None:
    while os.getppid() == driver:
        time.sleep(0.2)
    os._exit(1)
