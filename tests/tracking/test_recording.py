from dataclasses import replace

import numpy as np
import pytest

from stacklab.core.errors import StacklabError
from stacklab.tracking.recording import recording
from stacklab.tracking.runs import list_runs
from tests.stats.synthetic import AWKWARD_NAMES, full_result
from tests.tracking.stores import log_empty_run, log_run, small_result


def series(store, run_id, key):
    return {point.step: point.value for point in store.client.get_metric_history(run_id, key)}


def test_metrics_are_the_means_and_series_of_the_result_tables(store):
    result = full_result(["ridge", "knn"], n_splits=3, members_each=2)
    run_id = log_run(store, result=result)
    metrics = store.client.get_run(run_id).data.metrics
    scores = result.scores.set_index(["metric", "method"])["value"].sort_index(kind="stable")
    weights = result.weights.query("method == 'stack_nnls' and member in ['knn_0', 'knn_1']")
    knn_weights = weights.groupby("split")["weight"].sum()

    assert metrics["test_rmse"] == pytest.approx(scores["test_rmse", "stack_nnls"].mean())
    assert metrics["cv_mae"] == pytest.approx(scores["cv_mae", "stack_nnls"].mean())
    assert metrics["test_rmse/select_best"] == pytest.approx(scores["test_rmse", "select_best"].mean())
    assert metrics["weight/knn"] == pytest.approx(knn_weights.mean())
    assert series(store, run_id, "by_split/test_rmse/knn") == dict(enumerate(scores["test_rmse", "knn"]))
    assert series(store, run_id, "by_split/weight/knn") == pytest.approx(dict(enumerate(knn_weights)))


def test_a_split_on_which_a_learner_failed_is_a_gap_in_its_series(store):
    run_id = log_run(store, result=full_result(["ridge", "knn"], n_splits=3, failing=[("knn", "1")]))
    assert set(series(store, run_id, "by_split/test_rmse/knn")) == {0, 2}


def test_an_infinite_score_is_not_logged_as_a_number(store):
    summary = small_result().summary
    endless = summary.assign(mean=summary["mean"].where(summary["method"] != "knn", np.inf))
    metrics = store.client.get_run(log_run(store, result=replace(small_result(), summary=endless))).data.metrics
    assert "test_rmse/ridge" in metrics
    assert "test_rmse/knn" not in metrics


def test_the_dataset_and_the_files_are_logged(store):
    run = store.client.get_run(log_run(store))
    [logged] = run.inputs.dataset_inputs
    assert (logged.dataset.name, logged.dataset.digest) == ("boston", small_result().manifest.data_fingerprint)
    files = {file.path for file in store.client.list_artifacts(run.info.run_id)}
    assert {"scores.csv", "config.yaml", "manifest.json", "report.html", "splits"} <= files


def test_params_are_the_flattened_config(store):
    config = {"splits": {"n": 10, "size": 0.3}, "learners": ["ridge", "knn"], "name": None, "cache": True, "space": {}}
    assert store.client.get_run(log_empty_run(store, config=config)).data.params == {
        "splits.n": "10",
        "splits.size": "0.3",
        "learners": '["ridge", "knn"]',
        "name": "null",
        "cache": "true",
        "space": "{}",
    }


def test_awkward_keys_and_long_values_stay_apart(store):
    names = [*AWKWARD_NAMES, "a(b", "a)b", "a_b", "a.b", "..", "/", "", "x" * 300 + "1", "x" * 300 + "2"]
    config = {name: "y" * 7000 + str(index) for index, name in enumerate(names)} | {"a": {"b": "nested"}}
    params = store.client.get_run(log_empty_run(store, config=config)).data.params
    assert len(set(params.values())) == len(config)
    assert params["a.b"] == "nested"


def test_awkward_learner_names_each_get_their_metrics(store):
    learners = [*AWKWARD_NAMES, "a(b", "a)b", ".."]
    metrics = store.client.get_run(log_run(store, result=full_result(learners, n_splits=2))).data.metrics
    weights = [value for key, value in metrics.items() if key.startswith("weight/")]
    assert len(weights) == len(learners)
    assert sum(weights) == pytest.approx(1)


@pytest.mark.parametrize(("error", "status"), [(ValueError("bad"), "FAILED"), (KeyboardInterrupt(), "KILLED")])
def test_an_error_passes_through_and_ends_the_run(store, error, status):
    with pytest.raises(type(error)), recording(store, "stacklab", "demo", {}):
        raise error
    assert [run.status for run in list_runs(store)] == [status]


def test_no_password_reaches_the_database(store):
    uri = "https://ann:s3cret@mlflow.example"
    with pytest.raises(OSError), recording(store, "stacklab", f"uri={uri}", {"tracking": {"uri": uri}, "all": [uri]}):
        raise OSError(f"{uri} is down")
    stored = store.location.database.read_bytes()
    assert b"https://mlflow.example is down" in stored
    assert b"s3cret" not in stored


def test_a_deleted_experiment_starts_afresh_and_its_runs_stay_deleted(store):
    for _ in range(2):
        old = store.client.get_run(log_empty_run(store)).info
        store.client.delete_experiment(old.experiment_id)
    new = log_empty_run(store)
    assert [(run.run_id, run.experiment) for run in list_runs(store)] == [(new, "stacklab")]
    assert store.client.get_run(old.run_id).info.lifecycle_stage == "deleted"


def test_an_experiment_name_that_mlflow_refuses_is_a_clear_error(store):
    with pytest.raises(StacklabError, match="name"):
        log_empty_run(store, experiment="x" * 600)
