"""Telling whether the process that started a run is still there."""

import os
import socket

import psutil
from mlflow.entities import Run

_HOST_TAG = "stacklab.host"
_PID_TAG = "stacklab.pid"
# A process's start time is derived from the boot time, which shifts when the clock is corrected.
_SECONDS_OF_CLOCK_SLACK = 5


def owner_tags() -> dict[str, str]:
    return {_HOST_TAG: socket.gethostname(), _PID_TAG: str(os.getpid())}


def owner_is_dead(run: Run) -> bool:
    """False where that cannot be told, as for a run that another machine started."""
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
