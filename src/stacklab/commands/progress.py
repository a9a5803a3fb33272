"""Progress on standard error: a bar in a terminal, and otherwise an occasional line.

Each unit counts in proportion to its estimated time.
"""

import threading
import time
from typing import Self

from rich import progress
from rich.console import Console
from rich.markup import escape

from stacklab.report.numbers import duration
from stacklab.stacking.units import Unit

SHORTCUTS = "To shorten it, set budget=SECONDS, a lower splits.n or tuning.trials, tuning=shared, or fewer learners."
_SECONDS_BETWEEN_LINES = 15.0
_SECONDS_BETWEEN_FRAMES = 0.5
LONG_RUN = 600
_TRUST_IN_ESTIMATES = 10.0
"""The estimates weigh as much as this many seconds of measured work."""


class ProgressBar:
    """Shows how far the fitting is. With a `budget`, the time left comes from the clock."""

    def __init__(self, console: Console, budget: float | None = None) -> None:
        self._console, self._budget = console, budget
        columns = ("Fitting members", progress.BarColumn(20), "{task.description}")
        self._bar = progress.Progress(
            *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._task = self._bar.add_task("", total=1)
        self._waiting: dict[int, tuple[Unit, float]] = {}
        self._finished, self._total, self._seconds_done, self._workers = 0, 0, 0.0, 1
        self._started, self._has_warned = time.monotonic(), False
        self._ended, self._ticker = threading.Event(), threading.Thread(target=self._tick, daemon=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        if self._ticker.is_alive():
            self._ticker.join()
        if self._bar.live.is_started:
            self._bar.stop()

    def expect(self, units: list[Unit], seconds: list[float], workers: int) -> None:
        self._waiting, self._workers = dict(enumerate(zip(units, seconds, strict=True))), workers
        if not self._total:
            self._ticker.start()
        self._total += len(units)
        self._warn_if_long()

    def advance(self, position: int) -> None:
        self._seconds_done += self._waiting.pop(position)[1]
        self._finished += 1

    def _tick(self) -> None:
        """Refresh the display. This runs on its own thread, so that it can name a learner that hangs."""
        is_terminal = self._console.is_terminal
        if is_terminal:
            self._bar.start()
        while not self._ended.wait(_SECONDS_BETWEEN_FRAMES if is_terminal else _SECONDS_BETWEEN_LINES):
            self._warn_if_long()
            if is_terminal:
                spent = time.monotonic() - self._started
                self._bar.update(
                    self._task,
                    completed=spent / (spent + self._left()),
                    description=escape(self._status()),
                    refresh=True,
                )
            else:
                self._console.print(f"Fitting members: {self._status()}", markup=False)

    def _status(self) -> str:
        count = "" if self._budget else f"{self._finished}/{self._total}, "
        running = ", ".join(_named(unit) for unit, _ in self._running())
        left = f"{'at most' if self._budget else 'about'} {duration(self._left())} left"
        return f"{count}{left}; running {running}" if running else count + left

    def _running(self) -> list[tuple[Unit, float]]:
        """The units that are running now. Workers take units in order, so these are the first unfinished ones."""
        return list(self._waiting.copy().values())[: self._workers]

    def _left(self) -> float:
        spent = time.monotonic() - self._started
        if self._budget:
            return max(1.0, self._budget - spent)
        waiting, running = (
            sum(seconds for _, seconds in units) for units in (self._waiting.copy().values(), self._running())
        )
        under_way = min(running / 2, spent * self._workers)
        pace = (spent * self._workers + _TRUST_IN_ESTIMATES) / (self._seconds_done + under_way + _TRUST_IN_ESTIMATES)
        return max(1.0, (waiting - under_way) * pace / self._workers)

    def _warn_if_long(self) -> None:
        if not (self._has_warned or self._budget) and self._left() > LONG_RUN:
            self._has_warned = True
            self._console.print(
                f"This will take about {duration(self._left())}. {SHORTCUTS}", markup=False, style="yellow"
            )


def _named(unit: Unit) -> str:
    """A unit that covers several folds, or all the rows, has no fold number to show."""
    return f"{unit.learner.name} (fold {unit.label})" if unit.label.isdigit() else unit.learner.name
