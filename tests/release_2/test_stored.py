"""What users stored with release 2 opens whole, and gives the same numbers."""

import json
import pickle
from pathlib import Path

import joblib
import mlflow
import pandas as pd
import pytest
from sklearn.base import clone

from tests.release_1.test_stored import assert_close, assert_holds

pytestmark = pytest.mark.filterwarnings("ignore::stacklab.StacklabWarning")

PICKLES = ["regressor", "classifier", "two_classes", "by_hand", "tuned_regressor", "tuned_classifier"]


@pytest.fixture
def runs(stored_files):
    return json.loads(Path("expected/runs.json").read_text())


def models(runs):
    """Each run that has a model, with the file that it predicted and its predictions."""
    assert len(runs) == 13
    for name in sorted(runs.keys() - {"outside"}):
        yield name, "new_by_hand.csv" if "by_hand" in name else "new.csv", pd.read_csv(f"expected/{name}.csv")


def test_runs_are_listed(command, runs):
    lines = command("list", "runs").splitlines()
    for name, run in runs.items():
        [line] = [line for line in lines if run["id"][:8] in line]
        assert name in line
        assert "FINISHED" in line


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("costs", ["stack_super_learner", "stack_greedy", "fast", "advert"]),
        ("quantiles", ["stack_average", "pinball", "catboost"]),
        ("every_layer", ["layer1_knn"]),
    ],
)
def test_a_report_is_rebuilt(command, stored_files, name, words):
    command("report", name, "--output", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert [word for word in [*words, "<svg"] if word not in page] == []


def test_runs_are_compared_as_before_into_the_same_folder(command, stored_files):
    expected = pd.read_csv("comparison/paired.csv")
    command("compare", "numbers", "budgeted", "outside", "-o", "comparison")
    numbers = ["mean_diff", "ci_low", "ci_high", "p_value", "p_holm", "wins", "ties", "losses"]
    assert len(expected)
    assert_holds(pd.read_csv("comparison/paired.csv"), expected[numbers])


def test_crossfitted_predictions_are_as_before(command, stored_files):
    command("crossfit", "searched", "-o", "crossfit.csv")
    assert_holds(pd.read_csv("crossfit.csv"), pd.read_csv("expected/crossfit.csv"))


@pytest.mark.parametrize("name", ["numbers", "classes", "quantiles", "costs", "searched", "weighted", "by_hand"])
def test_a_run_is_refitted(command, stored_files, name):
    command("fit", name)
    command("predict", name, "new_by_hand.csv" if name == "by_hand" else "new.csv", "-o", "refitted.csv")
    refitted, before = pd.read_csv("refitted.csv"), pd.read_csv(f"expected/{name}.csv")
    assert list(refitted) == [column for column in before if column not in ("lower", "upper")]
    assert refitted.notna().all(axis=1).sum() == 12


@pytest.mark.usefixtures("blank_reports")
def test_a_table_that_is_read_better_today_is_rerun_so_and_the_rerun_says_so(command, stored_files):
    printed = command("rerun", "by_hand")
    for words in ("'id' (a row id)", "The scores differ", "reads and splits the table as today's stacklab does"):
        assert words in " ".join(printed.split())


@pytest.mark.usefixtures("blank_reports")
def test_a_learners_limit_on_trials_stays_a_limit(command, stored_files):
    command("rerun", "numbers", "learners=[sparse_linear]", "tuning=shared", "tuning.trials=2", "output=again")
    assert pd.read_csv("again/trials.csv")["trial"].max() == 1


@pytest.mark.usefixtures("blank_reports")
def test_a_clean_table_is_rerun_to_the_same_scores(command, stored_files):
    assert "The scores match" in command("rerun", "budgeted", "--check")


@pytest.mark.usefixtures("blank_reports")
def test_an_export_is_rerun_to_the_same_scores(command):
    assert command("rerun", "supplement", "--check").count("The scores match") == 2


@pytest.mark.usefixtures("blank_reports")
def test_an_export_without_data_is_rerun_with_it(command):
    assert "stack_super_learner" in command("rerun", "supplement_without_data", "data.path=flats.csv")


def test_saved_models_predict_as_before(command, runs):
    Path("flat_parts.py").unlink()
    for name, file, expected in models(runs):
        interval = ["--interval", "0.8"] if "lower" in expected else []
        command("predict", runs[name]["id"], file, "-o", f"predicted_{name}.csv", *interval)
        assert_holds(pd.read_csv(f"predicted_{name}.csv"), expected, name)


def test_saved_models_predict_as_before_through_mlflow(command, project, runs, monkeypatch):
    command("list", "runs")  # The way to mend a moved store for MLflow's own tools.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project}/mlruns/mlflow.db")
    for name, file, expected in models(runs):
        model = mlflow.pyfunc.load_model(f"runs:/{runs[name]['id']}/model")
        found = model.predict(pd.read_csv(file), params={"interval": 0.8} if "lower" in expected else None)
        assert_holds(found, expected, name)
        assert mlflow.MlflowClient().get_run(runs[name]["id"]).data.metrics == runs[name]["metrics"]


@pytest.mark.parametrize("name", PICKLES)
def test_a_pickled_estimator_answers_as_before(project, name):
    expected = json.loads(Path("expected/pickles.json").read_text())[name]
    table, new = map(pd.read_csv, expected["files"])
    X = new[expected["columns"]]
    pickled = pickle.loads(Path(f"pickles/{name}.pickle").read_bytes())
    for estimator in (pickled, joblib.load(f"pickles/{name}.joblib"), pickle.loads(pickle.dumps(pickled))):
        assert estimator.predict(X).tolist() == pytest.approx(expected["predict"])
        if "predict_proba" in expected:
            assert_close(estimator.predict_proba(X), expected["predict_proba"])
        assert len(estimator.trials_) == expected["trials"]

    if "best_params" in expected:
        assert (pickled.best_params_, pickled.best_score_) == (expected["best_params"], expected["best_score"])
    else:
        assert_close(pickled.oof_, expected["oof"])
        assert_close(pickled.transform(X), expected["transform"])
        assert dict(pickled.cv_scores()) == pytest.approx(expected["cv_scores"], 1e-4)
        assert list(pickled.named_estimators_) == expected["members"]
        assert pickled.recombine("select_best").predict(X).tolist() == pytest.approx(expected["recombined"])
    assert len(clone(pickled).fit(table[expected["columns"]], table[expected["target"]]).predict(X)) == len(X)
