"""Telling whether the process that started a run is still there."""

import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout
from mlflow.entities import Run

from stacklab.tracking.location import Location

_HOST_TAG = "stacklab.host"
_PID_TAG = "stacklab.pid"
# A process's start time is derived from the boot time, which shifts when the clock is corrected.
_SECONDS_OF_CLOCK_SLACK = 5


def owner_tags() -> dict[str, str]:
    return {_HOST_TAG: socket.gethostname(), _PID_TAG: str(os.getpid())}


@contextmanager
def claim(location: Location, run_id: str) -> Iterator[None]:
    """Hold a lock on a file in a local store while the run is live.

    The lock is visible through any path to the store, but not in a copy of it.
    """
    file = _claim_file(location, run_id)
    with ExitStack() as held:
        if location.is_local:
            with suppress(OSError):  # The run's files may go elsewhere. If not, the check of that folder says more.
                held.enter_context(FileLock(file))
                held.callback(file.unlink, missing_ok=True)
        yield


def is_abandoned(location: Location, run: Run, has_moved: bool) -> bool:
    """Whether the run will never be finished in this store. If that is uncertain, the answer is False."""
    if location.is_local and _is_claimed(_claim_file(location, run.info.run_id)):
        return False
    return has_moved or _owner_is_dead(run)


def _claim_file(location: Location, run_id: str) -> Path:
    return location.folder / "artifacts" / f"{Path(run_id).name}.lock"


def _is_claimed(file: Path) -> bool:
    if not file.exists():
        return False
    try:
        with FileLock(file, timeout=0):
            file.unlink(missing_ok=True)
    except Timeout:
        return True
    return False


def _owner_is_dead(run: Run) -> bool:
    if run.data.tags.get(_HOST_TAG) != socket.gethostname():
        return False
    try:
        process = psutil.Process(int(run.data.tags[_PID_TAG]))
        pid_was_reused = process.create_time() > run.info.start_time / 1000 + _SECONDS_OF_CLOCK_SLACK
        return pid_was_reused or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except psutil.AccessDenied:
        return False
