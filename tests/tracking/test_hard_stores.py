"""Stores that are read-only, have two paths, or cannot take a run's files."""

import ctypes
import io
import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab.tracking.location import locate
from stacklab.tracking.recording import recording
from stacklab.tracking.runs import list_runs, load_result
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.experiment.lab import QUICK, probe, save
from tests.processes import Python
from tests.tracking.stores import files_in, log_run, new_store

pytestmark = pytest.mark.usefixtures("blank_reports")
needs_permissions_to_bind = pytest.mark.skipif(
    os.geteuid() == 0 and not hasattr(ctypes.CDLL(None), "capset"), reason="Root can write anywhere on this system."
)

# Permissions do not bind root, unless it gives up its Linux capabilities. The numbers are capset's version and data.
AS_A_PLAIN_USER = """
import ctypes, os, sys
from stacklab.cli.main import main

if os.geteuid() == 0:
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
sys.exit(main())
"""
WITNESSED = ["learners=[witness]", "meta=average"]


def as_a_plain_user(*arguments, status=0):
    with Python(AS_A_PLAIN_USER, *arguments) as process:
        printed, messages = process.stdout.read(), process.messages()
    assert process.returncode == status, messages
    assert "Traceback" not in messages
    return printed if status == 0 else messages


@pytest.fixture
def make_read_only():
    changed = []

    def make(folder):
        changed.extend(path.absolute() for path in (Path(folder), *Path(folder).rglob("*")))
        for path in changed:
            path.chmod(0o555 if path.is_dir() else 0o444)

    yield make
    for path in changed:
        path.chmod(0o755)


@needs_permissions_to_bind
@pytest.mark.parametrize("folder", ["first", "an archive"], ids=["in place", "moved"])
def test_a_read_only_store_is_read_whole(make_read_only, folder):
    store = new_store("first")
    table = save()
    call(*QUICK, "learners=mean", "meta=average", "tracking.uri=first")
    call("fit", "latest", "--tracking-uri", "first")
    [run] = list_runs(store)
    tags = {"stacklab.format_version": "1", "stacklab.host": os.uname().nodename, "stacklab.pid": str(os.getpid())}
    store.client.create_run("0", 1000, tags, "cut off")
    Path("first").rename(folder)
    make_read_only(folder)
    before, where = files_in(folder), ["--tracking-uri", folder]

    assert run.run_id[:8] in as_a_plain_user("list", "runs", *where)
    assert "table" in as_a_plain_user("compare", "latest", *where)
    answers = pd.read_csv(io.StringIO(as_a_plain_user("predict", "latest", "table.csv", *where)))
    np.testing.assert_allclose(answers["prediction"], table["y"].mean())
    assert files_in(folder) == before


@needs_permissions_to_bind
@pytest.mark.parametrize(
    ("locked", "message"), [("mlruns", "Cannot write to the store"), ("mlruns/artifacts", "Cannot write files")]
)
def test_a_store_that_cannot_be_written_costs_no_fitting(make_read_only, locked, message):
    save()
    run = [*QUICK, probe("witness", "Witness", "none"), *WITNESSED, "cache=false"]
    call(*run)
    Path("witnessed.jsonl").unlink()
    make_read_only(locked)
    for command in (run, ["fit", "latest"], ["rerun", "latest"]):
        assert message in as_a_plain_user(*command, status=1)
    assert not Path("witnessed.jsonl").exists()
    assert "RUNNING" not in call("list", "runs").stdout


@pytest.mark.parametrize(
    ("location", "cause"), [("s3://bucket/runs", "boto3.*Install"), ("nowhere://runs", "nowhere"), ("a file", "a file")]
)
def test_an_artifact_store_that_cannot_be_used_costs_no_fitting(store, monkeypatch, location, cause):
    monkeypatch.setitem(sys.modules, "boto3", None)  # As if it were not installed, so nothing leaves this machine.
    save()
    Path("a file").touch()
    store.client.create_experiment("elsewhere", location)
    done = call(*QUICK, probe("witness", "Witness", "none"), *WITNESSED, "tracking.experiment=elsewhere", check=False)
    assert re.search(f"Cannot write files to .*{cause}", done.stderr), done.stderr
    assert [run.status for run in list_runs(store)] == ["FAILED"]
    assert not Path("witnessed.jsonl").exists()


def test_the_trial_file_and_the_lock_do_not_stay(store):
    run_id = log_run(store)
    assert [path.name for path in Path("mlruns/artifacts").iterdir()] == [run_id]
    assert not list(Path("mlruns").rglob("trial-*"))


def test_a_second_path_to_a_store_leaves_its_live_run_alone(store):
    # As a second mount would, these give the same files a path that does not resolve to the first.
    first = log_run(store)
    Path("mount").mkdir()
    Path("mount/mlflow.db").hardlink_to("mlruns/mlflow.db")
    Path("mount/artifacts").symlink_to(Path("mlruns/artifacts").absolute())

    with recording(store, "stacklab", "live", {}):
        other = open_store(locate("mount"))
        assert [run.status for run in list_runs(other)] == ["FINISHED", "RUNNING"]
        second = log_run(other)
        shutil.rmtree("mount")  # The first path's process may well have no such folder.
    assert [load_result(store, run_id).manifest.name for run_id in (first, second, log_run(store))] == ["demo"] * 3
    assert {run.status for run in list_runs(store)} == {"FINISHED"}
    assert not Path("mount").exists()


def test_a_live_run_of_another_container_with_this_host_name_is_left_alone(store):
    with recording(store, "stacklab", "live", {}) as run:
        store.client.set_tag(run.run_id, "stacklab.pid", str(2**22 + 1))  # No process here can have this id.
        assert [run.status for run in list_runs(open_store(locate(None)))] == ["RUNNING"]
