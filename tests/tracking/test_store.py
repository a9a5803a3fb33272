import shutil
import time
from contextlib import ExitStack

import mlflow
import pytest

from stacklab.core.errors import StacklabError
from stacklab.tracking.liveness import owner_tags
from stacklab.tracking.location import locate
from stacklab.tracking.recording import recording
from stacklab.tracking.runs import list_runs, load_result
from stacklab.tracking.store import RUN_TAG, open_store
from tests.processes import Python
from tests.tracking.projects import QUICK
from tests.tracking.stores import files_in, log_run, new_store

pytestmark = pytest.mark.usefixtures("blank_reports")

# The imports come first, so that the commands reach the store at the same moment.
RUN_WHEN_TOLD = """
import sys
import mlflow.store.tracking.sqlalchemy_store, stacklab.commands.running, stacklab.tracking.recording
from stacklab.cli.main import main

print("ready", flush=True)
input()
sys.exit(main(sys.argv[1:]))
"""
NEVER_ENDING = """
import pathlib, threading
from sklearn.dummy import DummyRegressor

class Stuck(DummyRegressor):
    def fit(self, X, y):
        pathlib.Path("fitting").touch()
        threading.Event().wait()
"""
CREATE = "from stacklab.tracking import location, store; store.open_store(location.locate(None))"


def statuses():
    return {run.name: run.status for run in list_runs(open_store(locate(None)))}


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.01)


def test_four_commands_share_a_new_store_and_a_killed_one_leaves_no_running_run(tmp_path):
    (tmp_path / "stuck.py").write_text(NEVER_ENDING)
    stuck = ["+learner.stuck={regression:{_target_:stuck.Stuck}}", "learners=[stuck]"]
    learners = {**{name: ["learners=[ridge]"] for name in "abcd"}, "killed": stuck}
    processes = {name: Python(RUN_WHEN_TOLD, *QUICK, *learners[name], f"name={name}") for name in learners}
    with ExitStack() as killed_at_the_end:
        for process in processes.values():
            killed_at_the_end.enter_context(process)
        assert {process.stdout.readline() for process in processes.values()} == {"ready\n"}
        for process in processes.values():
            print(file=process.stdin, flush=True)
        assert [processes[name].wait() for name in "abcd"] == [0] * 4
        wait_until((tmp_path / "fitting").exists, processes["killed"])
        assert statuses() == dict.fromkeys("abcd", "FINISHED") | {"killed": "RUNNING"}
    assert statuses()["killed"] == "KILLED"


@pytest.mark.no_shortcuts
def test_a_kill_during_creation_leaves_a_store_that_opens(tmp_path):
    with Python(CREATE) as process:
        wait_until(lambda: any(draft.stat().st_size for draft in tmp_path.glob("mlruns/*/mlflow.db")), process)
        process.kill()
    assert statuses() == {}
    assert [path.name for path in (tmp_path / "mlruns").glob(".*")] == []


def test_a_reused_process_id_is_dead_but_other_machines_and_other_tools_are_left_alone(store):
    ours = {RUN_TAG: "1", **owner_tags()}
    long_ago = 1000
    store.client.create_run("0", long_ago, ours, "reused")
    store.client.create_run("0", long_ago, ours | {"stacklab.host": "elsewhere"}, "elsewhere")
    foreign = store.client.create_run("0", long_ago, owner_tags(), "foreign")
    assert statuses() == {"reused": "KILLED", "elsewhere": "RUNNING"}
    assert store.client.get_run(foreign.info.run_id).info.status == "RUNNING"


def test_a_moved_store_opens_whole_and_does_not_recreate_its_old_folder(tmp_path):
    run_id = log_run(new_store(tmp_path / "old 100%"))
    (tmp_path / "old 100%").rename(tmp_path / "new")
    moved = open_store(locate("new"))
    log_run(moved)
    assert list(load_result(moved, run_id).predictions) == ["0", "1", "2"]
    assert "report.html" in [file.path for file in moved.client.list_artifacts(run_id)]
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_a_copy_neither_reads_nor_writes_its_original(store, tmp_path):
    run_id = log_run(store)
    load_result(store, run_id)
    with recording(store, "stacklab", "copied midway", {}):
        shutil.copytree(tmp_path / "mlruns", tmp_path / "mlruns2")
    shutil.rmtree(tmp_path / "mlruns" / "artifacts" / run_id)
    original = files_in(tmp_path / "mlruns")

    copy = open_store(locate("mlruns2"))
    log_run(copy)
    assert load_result(copy, run_id).manifest.name == "demo"
    assert [run.status for run in list_runs(copy)] == ["FINISHED", "KILLED", "FINISHED"]
    assert files_in(tmp_path / "mlruns") == original


@pytest.mark.no_shortcuts
def test_marks_in_a_folder_name_are_taken_literally(tmp_path, monkeypatch):
    name = "what? 100%20 #1 'a' \"b\" :c é"
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    store = open_store(locate(None))
    run_id = log_run(store)
    assert load_result(store, run_id).manifest.name == "demo"
    assert [path.name for path in tmp_path.iterdir()] == [name]
    assert (tmp_path / name / "mlruns" / "artifacts" / run_id / "artifacts" / "scores.csv").is_file()


def test_reading_a_missing_store_creates_nothing(tmp_path):
    with pytest.raises(StacklabError, match=r"no store at .*mlruns"):
        open_store(locate(None), create=False)
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_database_is_named_and_kept(tmp_path):
    (tmp_path / "mlflow.db").write_text("These are my notes, not a database.")
    with pytest.raises(StacklabError, match=r"Cannot use the MLflow store at .*not a database"):
        open_store(locate("."))
    assert (tmp_path / "mlflow.db").read_text() == "These are my notes, not a database."


def test_mlflows_global_state_is_left_as_it_was(store):
    before = mlflow.get_tracking_uri()
    with recording(store, "stacklab", "demo", {}):
        assert mlflow.active_run() is None
    assert mlflow.get_tracking_uri() == before
