import io
from types import SimpleNamespace

import pytest
from rich.console import Console

from stacklab.commands.progress import ProgressBar
from tests.experiment.lab import wait_for

UNITS = [
    SimpleNamespace(learner=SimpleNamespace(name=name), label="0") for name in ("ridge", "[bold]slow", "knn", "svm")
]


@pytest.fixture(autouse=True)
def often(monkeypatch):
    for name in ("LINES", "FRAMES"):
        monkeypatch.setattr(f"stacklab.commands.progress._SECONDS_BETWEEN_{name}", 0.02)


def shown(seconds, *, terminal=False, budget=None):
    """What the bar says once the first unit has finished, though no other ever does."""
    console = Console(file=io.StringIO(), force_terminal=terminal, width=200, _environ={"TERM": "xterm"})
    with ProgressBar(console, budget) as progress:
        progress.expect(UNITS, seconds, workers=2)
        progress.advance(0)
        wait_for(lambda: "running [bold]slow" in console.file.getvalue())
    return console.file.getvalue()


def test_a_terminal_gets_a_bar_with_the_time_left():
    assert all(part in shown([1] * 4, terminal=True) for part in ("1/4", "left", "━"))


def test_a_log_gets_a_plain_line_that_names_what_is_running():
    line = shown([1] * 4).splitlines()[-1]
    assert line.startswith("Fitting members: 1/4, about")
    assert line.endswith("left; running [bold]slow (fold 0), knn (fold 0)")


def test_a_short_run_prints_no_line(monkeypatch):
    monkeypatch.setattr("stacklab.commands.progress._SECONDS_BETWEEN_LINES", 999)
    with ProgressBar(console := Console(file=io.StringIO())) as progress:
        progress.expect(UNITS, [1] * 4, workers=2)
    assert console.file.getvalue() == ""


def test_units_count_by_their_cost_and_a_long_run_says_so_at_once():
    first, *_, last = shown([0.1, 1, 1, 72_000]).splitlines()
    assert first.startswith("This will take about 10.0 h. To shorten it, set budget=")
    assert " h left" in last


def test_a_budget_is_the_time_left():
    assert shown([9999] * 4, budget=6000).startswith("Fitting members: at most 1.7 h left")


def test_a_fit_of_no_single_fold_shows_only_its_learner(monkeypatch):
    monkeypatch.setattr(UNITS[2], "label", "shared")
    assert shown([1] * 4).splitlines()[-1].endswith("running [bold]slow (fold 0), knn")
