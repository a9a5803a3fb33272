"""Against a real `mlflow server` on loopback, which holds the artifacts itself."""

import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import requests

from stacklab.core.errors import StacklabError
from stacklab.tracking.location import locate
from stacklab.tracking.models import load_model
from stacklab.tracking.runs import find_run, list_runs, load_result
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.tracking.projects import PRICES, quick_run
from tests.tracking.stacks import log_houses, write_houses
from tests.tracking.stores import files_in, new_store, small_result


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The server's address."""
    folder = tmp_path_factory.mktemp("mlflow-server", numbered=False)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", new_store(folder / "database").location.uri]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
        process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while not answers(f"http://127.0.0.1:{port}/health"):
            assert process.poll() is None
            time.sleep(0.2)
        yield f"127.0.0.1:{port}"
    finally:
        process.terminate()
        process.wait()


def answers(address):
    with suppress(requests.ConnectionError):
        return requests.get(address).ok
    return False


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


def test_a_server_that_is_down_is_a_clear_error():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{not_listening.getsockname()[1]}"
        with pytest.raises(StacklabError, match=f"Cannot reach the MLflow server at http://{address}\\. "):
            open_store(locate(f"http://ann:s3cret@{address}"))
