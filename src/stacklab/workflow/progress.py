"""The progress bar. It goes to standard error, as plain lines where that is no terminal."""

import time
from datetime import timedelta
from typing import Self

from rich import progress
from rich.console import Console

_SECONDS_BETWEEN_LINES = 15


class ProgressBar:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._bar = progress.Progress(
            "Fitting members",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            "left",
            console=console,
            transient=True,
            speed_estimate_period=3600,  # Learners differ too much in cost for a short window.
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task("", total=0)
        self._total = 0
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def expect(self, units: int) -> None:
        self._total += units
        self._bar.update(self._task, total=self._total)
        if self._console.is_terminal:
            self._bar.start()

    def advance(self) -> None:
        self._bar.advance(self._task)
        if not self._console.is_terminal and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line, task = time.monotonic(), self._bar.tasks[0]
            left = timedelta(seconds=round(task.time_remaining or 0))
            self._console.print(f"Fitting members: {task.completed:.0f}/{self._total}, about {left} left")
