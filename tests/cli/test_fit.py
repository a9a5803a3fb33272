import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from stacklab.tracking.location import locate
from tests.commands import call
from tests.processes import Python
from tests.tracking.projects import OWN_LEARNER, PRICES, new_project, quick_run, runs_in

pytestmark = pytest.mark.usefixtures("blank_reports")

LINE = [*PRICES[:3], "data.drop=[Id,band,rooms,town,zone,garden,sold]", "learners=[linear]", "meta=average"]
LOAD_AND_PREDICT = """
import sys, mlflow, pandas
for uri in sys.argv[1:]:
    print(mlflow.pyfunc.load_model(uri).predict(pandas.read_csv("houses.csv"))["prediction"][0])
"""


def predicted(*arguments):
    return pd.read_csv(io.StringIO(call("predict", "latest", "houses.csv", *arguments).stdout))


def test_the_model_is_fitted_on_all_rows_and_joins_its_run():
    houses = new_project()
    quick_run(*LINE, "output=results")
    before, report = runs_in(), Path("results/report.html")
    report.write_text("mine")
    done = call("fit", "latest")

    assert "Fitted stack_average on 60 rows" in done.stdout
    assert f"stacklab predict {before[0].run_id[:8]} FILE" in done.stdout
    assert (runs_in(), report.read_text()) == (before, "mine")
    line = LinearRegression().fit(houses[["area"]], houses["price"])
    np.testing.assert_allclose(predicted()["prediction"], line.predict(houses[["area"]]))


def test_fold_average_is_honoured_and_intervals_come_from_held_out_residuals():
    houses = new_project()
    call(*LINE, "folds=loo", "test_predictions=fold_average", "tuning=none", "splits.n=1", "n_jobs=1")
    call("fit", "latest")

    X, y = houses[["area"]].to_numpy(), houses["price"].to_numpy()
    centre = np.mean([LinearRegression().fit(X[fit], y[fit]).predict(X) for fit, _ in LeaveOneOut().split(X)], axis=0)
    margin = np.sort(np.abs(y - cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())))[54]
    expected = np.column_stack([centre, centre - margin, centre + margin])
    np.testing.assert_allclose(predicted("--interval", "0.9"), expected, rtol=1e-9)


def test_in_sample_folds_give_a_model_without_intervals():
    new_project()
    call(*LINE, "folds=in_sample", "tuning=none", "splits.n=1", "n_jobs=1")
    call("fit", "latest")
    assert len(predicted()) == 60
    assert "folds=in_sample" in call("predict", "latest", "houses.csv", "--interval", "0.9", check=False).stderr


def test_mlflow_opens_the_model_in_a_new_process_with_the_users_code_and_transform(monkeypatch):
    houses = new_project("project")
    quick_run(*PRICES, *OWN_LEARNER, "data.target_transform=log1p", cwd="project")
    model_uri = call("fit", "latest", cwd="project").stdout.split(" as ")[-1].split()[0]
    [run] = runs_in("project/mlruns")
    Path("project/houses.csv").rename("houses.csv")
    for file in Path("project").glob("*.py"):
        file.unlink()

    monkeypatch.setenv("MLFLOW_TRACKING_URI", locate("project/mlruns").uri)
    with Python(LOAD_AND_PREDICT, model_uri, f"runs:/{run.run_id}/model") as process:
        answers = process.stdout.read().split()
        assert process.wait() == 0, process.messages()
    assert list(map(float, answers)) == pytest.approx([np.expm1(np.log1p(houses["price"]).mean() + 1)] * 2)


def test_changed_data_is_fitted_with_a_warning_but_another_stack_is_refused():
    houses = new_project()
    quick_run(*PRICES, "learners=[mean]", "meta=average")
    assert "changed" not in call("fit", "latest").stderr

    houses.head(40).to_csv("fewer.csv", index=False)
    assert "The data has changed" in call("fit", "latest", "data.path=fewer.csv").stderr
    np.testing.assert_allclose(predicted()["prediction"], houses["price"].head(40).mean())

    refused = call("fit", "latest", "meta=ols", check=False)
    assert refused.returncode == 1
    assert "'meta' cannot be set here" in refused.stderr


def test_a_simulation_is_fitted_on_as_many_rows_as_the_run_trained_on():
    new_project()
    quick_run("data=sim_1", "data.n_train=40", "data.n_test=50", "learners=[linear]")
    assert "on 40 rows" in call("fit", "latest").stdout


def test_changed_data_is_refused_by_column_unless_its_path_is_given_anew():
    houses = new_project()
    quick_run(*PRICES, "learners=[mean]", "meta=average")
    changes = {
        "other values are in 'area'.": houses.assign(area=houses["area"] * 10.8),
        "other values are in 'sold', 'price'.": houses.assign(
            sold=houses["sold"][::-1].array, price=houses["price"] + 1
        ),
        "the features have lost 'area'; the features have gained 'size'.": houses.rename(columns={"area": "size"}),
        "the features have lost 'town'.": houses.assign(town=None),
        "'zone' was number and is now text": houses.assign(zone=houses["zone"].map({1: "a", 2: "b", 3: "c"})),
        "every column has other values, or the rows differ.": houses.head(40),
    }
    for expected, table in changes.items():
        table.to_csv("houses.csv", index=False)
        refused = call("fit", "latest", check=False)
        assert refused.returncode == 1
        assert f"changed since the run: {expected}" in " ".join(refused.stderr.split())
    assert "has no model yet" in call("predict", "latest", "houses.csv", check=False).stderr
    assert "on 40 rows" in call("fit", "latest", "data.path=houses.csv").stdout


def test_a_module_that_was_edited_since_the_run_is_named():
    new_project()
    quick_run(*PRICES, *OWN_LEARNER)
    Path("shift.py").write_text("SHIFT = 20\n")
    assert "The module shift was edited" in call("fit", "latest").stderr
