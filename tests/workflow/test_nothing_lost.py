"""Real commands, disturbed while a learner waits at a gate."""

import contextlib
import os
import signal
from pathlib import Path

import psutil
import pytest

import stacklab
from stacklab.tracking.location import locate
from stacklab.tracking.runs import list_runs, load_result
from stacklab.tracking.store import open_store
from tests.experiment.lab import TUNED, assert_same, evaluate, probe, save, wait_for
from tests.processes import start_command
from tests.tracking.stores import new_store

pytestmark = pytest.mark.usefixtures("blank_reports")

GATE = Path("gate")


class Command:
    def __init__(self, overrides):
        self.overrides = overrides
        self.driver = start_command(*overrides)
        self.children = []

    def wait_until_midway(self):
        wait_for(
            lambda: (
                self.driver.poll() is not None or (any(GATE.iterdir()) and any(Path("mlruns").glob("cache/*/*.npz")))
            )
        )
        assert self.driver.poll() is None, self.driver.stderr.read()
        self.children = self.driver.children(recursive=True)

    def finish(self):
        """Its exit status and messages, once it and all that it started have ended."""
        messages = self.driver.messages()
        wait_for(lambda: not any(map(is_alive, self.children)))
        assert "Traceback" not in messages, messages
        return self.driver.returncode, messages


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture
def start():
    started = []

    def start(*overrides, **gated):
        save()
        new_store()
        GATE.mkdir()
        started.append(Command([*TUNED, probe("gated", "Gated", **gated), "learners=[ridge,gated]", *overrides]))
        started[-1].wait_until_midway()
        return started[-1]

    yield start
    for command in started:
        with command.driver, contextlib.suppress(ProcessLookupError):
            os.killpg(command.driver.pid, signal.SIGKILL)


def open_gate():
    GATE.rename("opened")


def runs():
    return list_runs(open_store(locate(None)))


def assert_resumes(command):
    in_process = [override for override in command.overrides if override != "executor=dask"] + ["n_jobs=1"]
    resumed = stacklab.run(in_process)
    assert resumed.manifest.cache_hits > 0
    assert_same(resumed, evaluate(*in_process, "cache=false"))
    assert [run.status == "FINISHED" for run in runs()] == [False, True]
    assert runs()[0].status != "RUNNING"


@pytest.mark.parametrize("executor", ["local", "dask"])
def test_ctrl_c(start, executor, monkeypatch):
    Path("scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("scratch").resolve()))
    command = start("n_jobs=2", f"executor={executor}")
    os.killpg(command.driver.pid, signal.SIGINT)  # A terminal signals the whole group.
    status, messages = command.finish()
    assert status == 130
    assert messages.splitlines()[-1].startswith("Interrupted.")
    assert list(Path("scratch").iterdir()) == []
    open_gate()
    assert_resumes(command)


def test_a_signal_that_the_learner_swallows_still_stops_the_run_and_its_fit_is_not_cached(start):
    command = start(swallows_interrupts="true")
    command.driver.terminate()
    assert command.finish()[0] == 130
    assert len(list(Path("mlruns").glob("cache/*/*"))) == 3  # Those of ridge, on the first split.


def test_kill_9(start):
    command = start("n_jobs=2")
    assert len(command.children) >= 2
    command.driver.kill()
    assert command.finish()[0] == -signal.SIGKILL
    open_gate()
    assert_resumes(command)


def test_a_dead_worker(start):
    command = start("n_jobs=2")
    os.kill(int(next(GATE.iterdir()).name), signal.SIGKILL)
    open_gate()
    assert command.finish()[0] == 0
    result = load_result(open_store(locate(None)), runs()[0].run_id)
    undisturbed = evaluate(*command.overrides, "n_jobs=1", "cache=false")
    assert result.scores["value"].tolist() == undisturbed.scores["value"].tolist()
    assert result.failures.empty


@pytest.mark.skipif(
    not hasattr(psutil, "RLIMIT_FSIZE"), reason="A running process's files can be limited on Linux only."
)
def test_a_full_disk(start):
    command = start()
    command.driver.rlimit(psutil.RLIMIT_FSIZE, (100, 100))  # No write goes past a file's 100th byte.
    open_gate()
    status, messages = command.finish()
    assert status == 1
    assert messages.splitlines()[-1].startswith("Error: Cannot write to the cache")
    assert {file.suffix for file in Path("mlruns").glob("cache/*/*")} == {".npz"}
    assert_resumes(command)
