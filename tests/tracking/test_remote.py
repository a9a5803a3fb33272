"""Against MLflow's real server on loopback, which holds the artifacts itself."""

import socket
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab.core.errors import StacklabError
from stacklab.tracking.location import locate
from stacklab.tracking.models import load_model
from stacklab.tracking.runs import find_run, list_runs, load_result
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.experiment.lab import FILE, QUICK, evaluate, probe, save, write
from tests.processes import Python
from tests.tracking.projects import PRICES, quick_run
from tests.tracking.stacks import log_houses, write_houses
from tests.tracking.stores import files_in, log_run, new_store, small_result

pytestmark = pytest.mark.usefixtures("blank_reports")

# What `mlflow server` does, without the second process in which it imports everything again.
SERVE = """
import os, socket, sys, uvicorn
from mlflow.server import constants

os.environ |= {
    constants.BACKEND_STORE_URI_ENV_VAR: sys.argv[1],
    constants.REGISTRY_STORE_URI_ENV_VAR: sys.argv[1],
    constants.ARTIFACT_ROOT_ENV_VAR: "mlflow-artifacts:/",
    constants.SERVE_ARTIFACTS_ENV_VAR: "true",
    constants.ARTIFACTS_DESTINATION_ENV_VAR: "mlartifacts",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
}
config = uvicorn.Config("mlflow.server.fastapi_app:app", log_level="critical")
config.load()
listener = socket.create_server(("127.0.0.1", 0))
print(f"127.0.0.1:{listener.getsockname()[1]}", flush=True)
os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # Nobody reads its log, so a pipe would fill.
uvicorn.Server(config).run(sockets=[listener])
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The server's address."""
    folder = tmp_path_factory.mktemp("mlflow-server", numbered=False)
    with chdir(folder):
        process = Python(SERVE, new_store("database").location.uri)
    with process:
        address = process.stdout.readline().strip()
        assert address, process.messages()
        yield address


def test_results_and_models_go_to_the_server_and_come_back(server, tmp_path):
    store = open_store(locate(f"http://{server}"))
    houses = write_houses(tmp_path / "houses.csv")
    run_id, expected = log_houses(store, houses, "it's 100%")

    assert find_run(store, "it's 100%") == find_run(store, "latest") == find_run(store, run_id) == run_id
    assert list_runs(store)[-1].metric == "test_rmse"
    pd.testing.assert_frame_equal(load_result(store, run_id).predictions["1"].cv, small_result().predictions["1"].cv)
    pd.testing.assert_frame_equal(load_result(store, run_id, with_predictions=False).scores, small_result().scores)
    np.testing.assert_allclose(load_model(store, run_id).predict(pd.read_csv(houses)), expected)
    assert list(tmp_path.iterdir()) == [houses]


def test_every_command_works_and_never_prints_or_logs_the_password(server, tmp_path_factory, capfd):
    uri = f"http://ann:s3cret@{server}"
    houses = pd.read_csv(write_houses("houses.csv"))
    first = quick_run(*PRICES, "learners=[mean]", "meta=average", f"tracking.uri={uri}", "output=results")
    commands = [
        "rerun latest --check",
        "fit latest",
        "predict latest houses.csv -o p.csv",
        "report latest",
        "list",
        "ui",
    ]
    done = {command.split()[0]: call(*command.split(), "--tracking-uri", uri) for command in commands}
    wrong_path = call("report", "latest", "--tracking-uri", f"{uri}/nothing", check=False)

    np.testing.assert_allclose(pd.read_csv("p.csv")["prediction"], houses["price"].mean())
    assert "(rerun)" in done["list"].stdout
    assert done["ui"].stdout.startswith(f"http://{server}/#/experiments/")
    assert f"Cannot use the MLflow store at http://{server}/nothing" in wrong_path.stderr
    printed = [*capfd.readouterr(), *(each.stdout + each.stderr for each in (first, wrong_path, *done.values()))]
    assert "s3cret" not in "".join(printed)
    stored = files_in(tmp_path_factory.getbasetemp() / "mlflow-server")
    assert {"scores.csv", "stack.skops"} <= {file.name for file in stored}
    assert not any(b"s3cret" in content for content in [*stored.values(), *files_in(".").values()])
    assert not Path("mlruns/mlflow.db").exists()


def test_a_split_of_any_name_comes_back(server):
    names = ["a#1", "b/2", "50%", "b%2F2", "b=2F2", "why?", "..", "a+b; c&d", "C:\\x", "価格 [1]", "~1"]
    save()
    save(pd.DataFrame({name: np.roll(["train"] * 40 + ["test"] * 20, n) for n, name in enumerate(names)}), "sides.csv")
    result = evaluate(*FILE, "splits.path=sides.csv", "learners=mean", "tuning=none", "folds.k=2", "n_jobs=1")
    store = open_store(locate(f"http://{server}"))
    again = load_result(store, log_run(store, result=result))
    for name in names:
        pd.testing.assert_frame_equal(again.predictions[name].test, result.predictions[name].test)


def test_a_server_that_cannot_write_its_artifacts_costs_no_fitting(server, tmp_path_factory):
    experiment = open_store(locate(f"http://{server}")).client.create_experiment("blocked")
    write(tmp_path_factory.getbasetemp() / "mlflow-server" / "mlartifacts" / experiment, "A file is in the way.")
    save()
    where = [f"tracking.uri=http://ann:s3cret@{server}", "tracking.experiment=blocked"]
    done = call(*QUICK, probe("witness", "Witness", "none"), "learners=witness", *where, check=False)
    assert "Cannot write files to" in done.stderr
    assert "s3cret" not in done.stderr
    assert not Path("witnessed.jsonl").exists()


def test_a_server_that_is_down_is_a_clear_error():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        with pytest.raises(StacklabError, match=f"Cannot reach the MLflow server at http://{address}\\. "):
            open_store(locate(f"http://ann:s3cret@{address}"))
