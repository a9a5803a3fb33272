"""What users stored with release 1 opens whole, and gives the same numbers."""

import json
import pickle
import shutil
from pathlib import Path

import joblib
import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import stacklab

pytestmark = pytest.mark.filterwarnings("ignore::stacklab.StacklabWarning")

PICKLES = [
    *("regressor", "regressor_of_estimators", "regressor_with_layers"),
    *("classifier", "classifier_by_class", "classifier_of_estimators", "tuned_regressor", "tuned_classifier"),
]


@pytest.fixture
def runs(stored_files):
    return json.loads(Path("expected/runs.json").read_text())


@pytest.fixture
def client(project, command, monkeypatch):
    command("list", "runs")  # The way to mend a moved store for MLflow's own tools.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project}/mlruns/mlflow.db")
    return mlflow.MlflowClient()


def assert_holds(found, expected, name=""):
    # The networks compute in single precision, which each processor rounds in its own way.
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, rtol=1e-6, atol=1e-6, obj=name)


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-6)


def models(runs):
    """Each run that has a model, with what it predicted."""
    assert len(runs) == 27
    return {name: pd.read_csv(f"expected/{name}.csv") for name in runs if name != "failed"}


def delete_own_code():
    for file in ("house_learners.py", "house_shrinking.py"):
        Path(file).unlink()


def test_runs_are_listed_with_their_status_and_score(command, runs):
    lines = command("list", "runs").splitlines()
    for name, run in runs.items():
        [line] = [line for line in lines if run["id"][:8] in line]
        assert name in line
        assert ("FAILED" if name == "failed" else "FINISHED") in line
        if name in ("regression", "classification"):
            score = run["metrics"]["test_rmse" if name == "regression" else "test_log_loss"]
            numbers = [float(word) for word in line.split() if "." in word and word.replace(".", "").isdigit()]
            assert pytest.approx(score, rel=0.01) in numbers


def test_logged_metrics_stay(client, runs):
    for run in runs.values():
        assert client.get_run(run["id"]).data.metrics == run["metrics"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("regression", ["stack_nnls", "stack_lasso", "xgboost", "own", "broken", "out of order"]),
        ("classification", ["stack_greedy", "stack_mlr", "naive_bayes"]),
        ("huber", ["stack_huber"]),  # Its splits have names that are no folder's.
    ],
)
def test_a_report_is_rebuilt(command, stored_files, name, words):
    command("report", name, "--output", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert [word for word in [*words, "<svg"] if word not in page] == []


def test_a_failed_run_has_no_report(command):
    assert "out of order" in command("report", "failed", "-o", "page.html", status=1)


def test_runs_are_compared_as_before(command, stored_files):
    command("compare", "ols", "super_learner", "xgboost", "-o", "comparison")
    numbers = ["mean_diff", "ci_low", "ci_high", "p_value", "p_holm", "wins", "ties", "losses"]
    found, expected = (pd.read_csv(f"{folder}/paired.csv") for folder in ("comparison", "expected/comparison"))
    assert len(expected)
    assert_holds(found, expected[numbers])
    assert {file.name for file in Path("expected/comparison").iterdir()} <= {
        file.name for file in Path("comparison").iterdir()
    }


def test_an_experiment_is_compared(command, stored_files):
    assert "houses" in command("compare", "--experiment", "stacklab", "--method", "average")
    command("compare", "ols", "super_learner", "--baseline", "select_best", "--metric", "mae")


@pytest.mark.parametrize("name", ["regression", "classification"])
@pytest.mark.usefixtures("blank_reports")
def test_a_run_is_rerun_and_refitted(command, client, runs, name):
    command("rerun", runs[name]["id"])
    [new] = client.search_runs([client.get_experiment_by_name("stacklab").experiment_id], max_results=1)
    assert new.info.run_id not in [run["id"] for run in runs.values()]
    assert new.info.status == "FINISHED"
    command("compare", runs[name]["id"], new.info.run_id)

    command("fit", runs[name]["id"][:8], "n_jobs=1", "data.path=houses.csv")
    command("predict", name, "new.csv", "-o", "refitted.csv")
    assert pd.read_csv("refitted.csv")["prediction"].notna().sum() == 12
    assert client.get_run(runs[name]["id"]).data.metrics == runs[name]["metrics"]


@pytest.mark.parametrize("name", ["all_for_numbers", "all_for_classes"])
def test_the_logged_definition_of_every_learner_is_refitted(command, stored_files, name):
    command("fit", name)
    command("predict", name, "new.csv", "-o", "refitted.csv")
    assert pd.read_csv("refitted.csv")["prediction"].notna().sum() == 12


def test_saved_models_predict_as_before(command, runs):
    delete_own_code()
    for name, expected in models(runs).items():
        interval = ["--interval", "0.8"] if "lower" in expected else []
        command("predict", runs[name]["id"], "new.csv", "-o", f"{name}.csv", *interval)
        assert_holds(pd.read_csv(f"{name}.csv"), expected, name)


def test_saved_models_predict_as_before_through_mlflow(client, runs):
    delete_own_code()
    for name, expected in models(runs).items():
        model = mlflow.pyfunc.load_model(f"runs:/{runs[name]['id']}/model")
        found = model.predict(pd.read_csv("new.csv"), params={"interval": 0.8} if "lower" in expected else None)
        assert_holds(found, expected, name)


@pytest.mark.usefixtures("blank_reports")
def test_an_output_folder_is_replaced_by_a_result_with_all_its_files_and_columns(stored_files):
    old = Path(shutil.copytree("output", "old"))
    Path("output/notes.txt").write_text("mine")
    stacklab.run(
        [
            *("--config-dir", "conf", "experiment=small", "data=prices", "output=output"),
            *("learners=[ridge,svm,xgboost,own,broken]", "meta=[nnls,lasso]", "splits.n=3", "seed=1"),
        ]
    )
    assert Path("output/notes.txt").read_text() == "mine"
    assert Path("output/scores.csv").read_text() != (old / "scores.csv").read_text()
    readers = {".csv": pd.read_csv, ".parquet": pd.read_parquet, ".json": lambda file: json.loads(file.read_text())}
    for file in old.rglob("*.*"):
        new = "output" / file.relative_to(old)
        assert new.is_file()
        if read := readers.get(file.suffix):
            assert set(read(file)) <= set(read(new)), new


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_estimator_answers_as_before(project, monkeypatch, name):
    monkeypatch.syspath_prepend(project)
    expected = json.loads(Path("expected/pickles.json").read_text())[name]
    X = pd.read_csv("new.csv")[expected["columns"]]
    pickled = pickle.loads(Path(f"pickles/{name}.pickle").read_bytes())
    for estimator in (pickled, joblib.load(f"pickles/{name}.joblib"), pickle.loads(pickle.dumps(pickled))):
        if "predict_proba" in expected:
            assert_close(estimator.predict_proba(X), expected["predict_proba"])
            assert estimator.predict(X).tolist() == expected["predict"]
            assert estimator.classes_.tolist() == expected["classes"]
        else:
            assert_close(estimator.predict(X), expected["predict"])
        assert len(estimator.trials_) == expected["trials"]

    if isinstance(pickled, stacklab.TunedEstimator):
        assert pickled.best_params_ == expected["best_params"]
        assert pickled.best_score_ == expected["best_score"]
        assert pickled.best_estimator_.get_params().items() >= expected["best_params"].items()
    else:
        assert_stack_is_whole(pickled, X, expected)

    table = pd.read_csv("houses.csv")
    assert len(clone(pickled).fit(table[expected["columns"]], table[expected["target"]]).predict(X)) == len(X)


def assert_stack_is_whole(stack, X, expected):
    assert_holds(stack.oof_, pd.DataFrame(**expected["oof"]))
    assert_close(stack.predict_members(X), expected["predict_members"])
    assert stack.members_["learner"].tolist() == expected["members"]
    scores = stack.cv_scores()
    assert {metric: scores[metric] for metric in expected["cv_scores"]} == pytest.approx(expected["cv_scores"], 1e-4)
    assert list(stack.weights_.index) == expected["weights"]["index"]
    assert_close(pd.DataFrame(stack.weights_), expected["weights"]["data"])
    assert_close(stack.intercept_, expected["intercept"])
    has_estimator = not isinstance(stack.final_estimator, str | None)
    if has_estimator:
        assert stack.final_estimator_.coef_.size == stack.oof_.shape[1]
    if "recombined" in expected:
        assert_close(stack.recombine("ols").predict(X), expected["recombined"])
    else:
        other = LogisticRegression(C=2) if has_estimator else "logistic"
        assert_close(stack.recombine(other).predict_proba(X).sum(axis=1), 1)
