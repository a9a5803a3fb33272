"""MLflow's own commands: a run and its model go to `mlflow server`, and `mlflow models serve` answers from there."""

import io
import json
import os
import signal
import socket
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import mlflow.models
import numpy as np
import pandas as pd
import pytest
import requests

from tests.commands import call
from tests.experiment.lab import wait_for
from tests.processes import Python
from tests.tracking.projects import quick_run
from tests.tracking.stacks import write_houses
from tests.tracking.stores import new_store

pytestmark = pytest.mark.usefixtures("blank_reports")

MLFLOW = """
import os, sys
from mlflow.cli import cli

log = os.open(sys.argv.pop(1), os.O_WRONLY)
os.dup2(log, 1)
os.dup2(log, 2)
cli()
"""
AREA = " living\xa0area  (m²)"
TYPES = {"rooms": "double", AREA: "double", "town": "string", "garden": "string", "sold": "string", "tax": "string"}


def fitted_on_an_untidy_table(*store):
    houses = pd.read_csv(write_houses("houses.csv")).rename(columns={"area": AREA})
    houses["tax"] = [f"{row % 7}%" for row in range(len(houses))]
    houses["town"] = houses["town"].replace("Rye", "None")
    houses.loc[[1, 9], ["town", "sold", "tax"]] = None
    houses[[*TYPES, "price"]].to_csv("houses.csv", index=False)
    quick_run("data.path=houses.csv", "data.target=price", "learners=[ridge,tree]", *store)
    uri = call("fit", "latest", *store).stdout.partition("models:/")[2].split()[0]
    printed = call("predict", "latest", "houses.csv", *store).stdout
    return houses[list(TYPES)], f"models:/{uri}", pd.read_csv(io.StringIO(printed))["prediction"]


@contextmanager
def mlflow_command(*arguments, **variables):
    """The address at which it answers."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    programs = Path(sys.executable).parent
    variables["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    log = Path(f"{arguments[0]}.log")
    log.touch()

    def answers():
        assert process.poll() is None, log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health").ok

    with mock.patch.dict(os.environ, variables):
        process = Python(MLFLOW, log, *arguments, "--host", "127.0.0.1", "--port", port, "--workers", 1)
    with process:
        try:
            wait_for(answers)
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_served_model_answers_json_and_csv_as_predict_does():
    database = ["--backend-store-uri", new_store("database").location.uri]
    with mlflow_command("server", *database, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as server:
        houses, uri, expected = fitted_on_an_untidy_table("--tracking-uri", server)
        with mlflow_command(
            "models", "serve", "-m", uri, "--env-manager", "local", MLFLOW_TRACKING_URI=server
        ) as model:

            def answer(**body):
                reply = requests.post(f"{model}/invocations", **body)
                assert reply.ok, reply.text
                return pd.DataFrame(reply.json()["predictions"])["prediction"]

            for rows in (slice(None), [1], [50], [0, 2]):  # All, with gaps in text alone, in a number, and with none.
                new = houses.iloc[rows]
                records = json.loads(new.to_json(orient="records"))
                bodies = [
                    {"dataframe_split": json.loads(new.to_json(orient="split", index=False))},
                    {"dataframe_records": records},
                    {"inputs": {name: [record[name] for record in records] for name in new}},
                ]
                as_csv = answer(data=new.to_csv(index=False).encode(), headers={"Content-Type": "text/csv"})
                for found in (as_csv, *(answer(json=body) for body in bodies)):
                    np.testing.assert_allclose(found, expected.iloc[rows])
            with_marks = houses.to_csv(index=False, na_rep="?").encode()
            np.testing.assert_allclose(answer(data=with_marks, headers={"Content-Type": "text/csv"}), expected)


def test_the_signature_has_real_types_under_the_files_own_names():
    houses, _, expected = fitted_on_an_untidy_table()
    [folder] = Path("mlruns").rglob("MLmodel")
    model = mlflow.pyfunc.load_model(str(folder.parent))
    typed = {column.name: column.type.name for column in model.metadata.get_input_schema()}
    assert typed == {name.strip(): kind for name, kind in TYPES.items()}  # A CSV's padding is no part of a name.
    np.testing.assert_allclose(model.predict(houses)["prediction"], expected)
    np.testing.assert_allclose(model.predict(houses.rename(columns={AREA: "living area (m²)"}))["prediction"], expected)
