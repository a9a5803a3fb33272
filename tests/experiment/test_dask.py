"""A real Dask cluster of two worker processes, started in another folder than the run's."""

import contextlib
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import stacklab
from stacklab.core.errors import StacklabError
from stacklab.execution import code
from tests.experiment.lab import QUICK, TUNED, assert_same, evaluate, probe, save, wait_for

pytestmark = pytest.mark.usefixtures("blank_reports")

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with contextlib.chdir(tmp_path_factory.mktemp("cluster")):
        started = distributed.LocalCluster(**options, scheduler_kwargs={"dashboard": False})
    with started:
        yield started


def on(cluster, *overrides):
    return stacklab.run([*overrides, "cache=false", f"executor.address={cluster.scheduler_address}"])


def test_results_equal_the_local_ones_with_a_users_estimator_that_workers_do_not_have(cluster):
    save()
    overrides = [*TUNED, probe("mine", "Plain"), "learners=[ridge,xgboost,mine]", "layers=[[knn]]"]
    assert_same(on(cluster, *overrides), evaluate(*overrides))
    with distributed.Client(cluster, set_as_default=False) as client:
        loaded = client.run(eval, "{'mlflow', 'probes'} & set(__import__('sys').modules)")
    assert list(loaded.values()) == [set(), set()]


def test_the_rows_are_sent_once_for_a_whole_sweep(cluster):
    class Arrivals(distributed.SchedulerPlugin):
        keys = []  # noqa: RUF012

        def update_graph(self, scheduler, *, keys, **_):
            self.keys += keys

    save()
    cluster.scheduler.add_plugin(arrivals := Arrivals())
    first, second = on(cluster, "-m", *QUICK, "learners=ridge,knn")
    units = first.manifest.member_fits + second.manifest.member_fits
    assert len(arrivals.keys) - units == 1  # The splits share one table.


def test_a_laptops_builds_of_the_same_versions_are_accepted_and_other_versions_are_named(cluster, monkeypatch):
    def drive_with(versions):
        monkeypatch.setattr(code, "versions", lambda: versions)
        monkeypatch.setattr("stacklab.execution.dask_executor.portable_identity", code.portable_identity.__wrapped__)
        return on(cluster, *QUICK)

    save()
    plain, here = evaluate(*QUICK), code.versions()
    laptop = {name.removesuffix("-cpu"): version for name, version in here.items()}
    assert_same(drive_with(laptop | {"python": here["python"].rpartition(".")[0] + ".99"}), plain)
    with pytest.raises(StacklabError, match=f"numpy {here['numpy']}, not 1.0"):
        drive_with(here | {"numpy": "1.0"})


def test_a_worker_killed_midway_changes_nothing(cluster):
    save()
    gate = Path("gate").resolve()
    overrides = [*QUICK, probe("gated", "Gated", gate=f"'{gate}'"), "learners=[ridge,gated]"]
    undisturbed = evaluate(*overrides)
    gate.mkdir()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(on, cluster, *overrides)
        try:
            wait_for(lambda: running.done() or any(gate.iterdir()))
            assert not running.done(), running.result()
            os.kill(int(next(gate.iterdir()).name), signal.SIGKILL)
        finally:
            gate.rename("opened")
        assert_same(running.result(), undisturbed)


def test_a_scheduler_that_does_not_answer_is_a_clear_error(monkeypatch):
    save()
    monkeypatch.setattr("stacklab.execution.dask_executor._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(StacklabError, match="Cannot reach the Dask scheduler"):
            stacklab.run([*QUICK, f"executor.address=tcp://127.0.0.1:{silent.getsockname()[1]}"])


@pytest.mark.parametrize("library", ["lightgbm", "catboost"])
def test_a_worker_with_another_version_of_a_booster_is_refused(cluster, monkeypatch, library):
    installed = code.installed_version
    monkeypatch.setattr(code, "installed_version", lambda name: "0.1" if name == library else installed(name))
    monkeypatch.setattr(code, "versions", code.versions.__wrapped__)
    monkeypatch.setattr("stacklab.execution.dask_executor.portable_identity", code.portable_identity.__wrapped__)
    save()
    with pytest.raises(StacklabError, match=f"{library} {installed(library)}, not 0.1"):
        on(cluster, *QUICK)


def test_so_is_one_with_another_version_of_any_library_that_a_learner_comes_from(cluster, monkeypatch):
    monkeypatch.setattr(code, "_providers", lambda: {"sklearn": ["joblib"]})
    monkeypatch.setattr(code, "installed_version", lambda name: "0.1")
    save()
    with pytest.raises(StacklabError, match=r"joblib [\d.]+, not 0.1"):
        on(cluster, *QUICK, "learners=knn")
