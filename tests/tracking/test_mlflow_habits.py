"""What MLflow's own docs teach, and what its pages are given to show."""

import pytest

import stacklab
from stacklab.tracking.recording import Recording
from stacklab.tracking.runs import list_runs
from tests.commands import call
from tests.experiment.lab import QUICK, job, save, table
from tests.processes import Python
from tests.tracking.stores import new_store

pytestmark = pytest.mark.usefixtures("blank_reports")

AUTOLOG = f"""
import mlflow, pandas, stacklab
from sklearn.linear_model import Ridge

mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
mlflow.sklearn.autolog(log_models=False, log_datasets=False, silent=True)
X = pandas.read_csv("table.csv")
y = X.pop("y")
stacklab.run({QUICK})
tuned = stacklab.TunedEstimator(Ridge(), {{"alpha": [1, 2]}})
stacklab.StackRegressor([("a", Ridge()), ("b", tuned)], Ridge()).fit(X, y)
print(len(mlflow.search_runs(search_all_experiments=True)))
Ridge().fit(X, y)
print(len(mlflow.search_runs(search_all_experiments=True)))
"""


def test_the_experiments_name_comes_from_the_environment_unless_it_is_given(store, monkeypatch):
    save()
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "thesis")
    stacklab.run(QUICK)
    stacklab.run([*QUICK, "tracking.experiment=stacklab"])
    assert [run.experiment for run in list_runs(store)] == ["thesis", "stacklab"]


def test_autolog_makes_no_stray_runs_and_is_on_again_afterwards(store):
    save()
    with Python(AUTOLOG) as process:
        assert process.stdout.read().split() == ["1", "2"], process.messages()


def test_a_run_is_described_by_its_verdict_and_compare_leads_with_its_mean(store):
    save()
    result = stacklab.run([*QUICK, "meta=ols"])
    run = store.client.get_run(result.run_id)
    description, link = run.data.tags["mlflow.note.content"].split("\n\n")
    assert description == result.verdict
    assert link.endswith(f"/runs/{result.run_id}/artifacts/report.html)")
    assert run.info.end_time - run.info.start_time >= 1000 * result.manifest.seconds
    scores = result.scores.query("method == 'stack_ols' and metric == 'test_rmse'")["value"]
    assert min(run.data.metrics.items()) == ("all_splits/test_rmse", pytest.approx(scores.mean()))
    assert [point.value for point in store.client.get_metric_history(result.run_id, "by_split/test_rmse")] == list(
        scores
    )
    assert result.manifest.command == f"stacklab {' '.join(QUICK)} meta=ols".replace(
        "learners=[ridge,knn]", "'learners=[ridge,knn]'"
    )


def test_a_long_run_shows_its_splits_as_they_finish(store, monkeypatch):
    save()
    seen, log_result = [], Recording.log_result

    def look_and_log(self, *arguments):
        seen.append((store.client.get_run(self.run_id).info.status, steps(self.run_id)))
        log_result(self, *arguments)

    def steps(run_id):
        return [point.step for point in store.client.get_metric_history(run_id, "by_split/test_rmse")]

    monkeypatch.setattr("stacklab.tracking.recording._SECONDS_BETWEEN_UPDATES", 0)
    monkeypatch.setattr(Recording, "log_result", look_and_log)
    assert steps(stacklab.run(QUICK).run_id) == [0, 1]
    assert seen == [("RUNNING", [0, 1])]


def test_a_models_page_has_a_description_params_metrics_and_the_dataset(store):
    save()
    result = stacklab.run(QUICK)
    before = store.client.get_metric_history(result.run_id, "test_rmse")
    call("fit", "latest")
    run = store.client.get_run(result.run_id)
    model = store.client.get_logged_model(run.outputs.model_outputs[0].model_id)
    assert "fitted on 60 rows" in model.tags["mlflow.note.content"]
    assert result.verdict in model.tags["mlflow.note.content"]
    assert model.params["meta"] == "nnls"
    [rmse] = [metric for metric in model.metrics if metric.key == "test_rmse"]
    assert (rmse.value, rmse.dataset_name) == (before[0].value, "table")
    assert len(store.client.get_metric_history(result.run_id, "test_rmse")) == 1


@pytest.mark.parametrize("mlflows_store", ["mlruns/mlflow.db", "mlflow.db"])
def test_a_run_joins_the_experiment_that_mlflow_was_set_to(monkeypatch, mlflows_store):
    """Left to itself, MLflow has another store than stacklab, in which the same id is another experiment's."""
    save()
    client = new_store(mlflows_store).client
    client.create_experiment("other")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", client.create_experiment("paper"))
    stacklab.run([*QUICK, "learners=ridge"])
    assert [run.experiment for run in list_runs(new_store())] == ["paper"]
    assert job(*QUICK, "tracking.experiment=mine").experiment.settings.tracking.experiment == "mine"
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "99")
    assert "tracking.experiment" in call(*QUICK, check=False).stderr


def test_names_too_long_for_mlflows_schema_and_tags_are_logged_fitted_and_predicted():
    frame = table(30).drop(columns="tag").rename(columns={"a": "a" * 100_000})
    save(frame.assign(**{f"{seed}{'b' * 100_000}": table(30, seed)["b"] for seed in range(1, 11)}))
    call(*QUICK, "learners=ridge", f"data.name={'n' * 9000}")
    call("fit", "latest")
    assert len(call("predict", "latest", "table.csv").stdout.splitlines()) == 31
