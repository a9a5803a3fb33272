"""Adding a fitted stack to its run as an MLflow model, and getting it back."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from mlflow.entities import LoggedModel, LoggedModelOutput, LoggedModelStatus, Metric, Run
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from stacklab.core.errors import StacklabError
from stacklab.tracking.entries import LONGEST_TAG, shortened
from stacklab.tracking.model_files import check_whole, read_model, save_model
from stacklab.tracking.recording import METRIC_TAG, NOTE_TAG
from stacklab.tracking.runs import label
from stacklab.tracking.stack_model import StackModel
from stacklab.tracking.store import Store, explained

MODEL_NAME = "model"
_SOURCE_TAG = "stacklab.data_source"
_SCORES_OF_THIS_FIT = {"none": "are cross-validated", "external": "are of a second file"}
_NOT_OF_THE_MODEL = ("splits.", "tracking.", "executor.", "n_jobs", "cache", "output")


def check_can_log_model(store: Store, run_id: str) -> None:
    """Check before the fitting that the store can take a model for this run."""
    with explained(store.location):
        store.check_database()
        experiment = store.client.get_experiment(store.client.get_run(run_id).info.experiment_id)
        store.check_files(f"{experiment.artifact_location.rstrip('/')}/models")


def log_model(
    store: Store, run_id: str, model: StackModel, features: pd.DataFrame, code_files: list[Path], source: str = ""
) -> str:
    """Returns the new model's URI. The run's status and metrics stay as they are, and so do its earlier models."""
    with tempfile.TemporaryDirectory() as scratch, explained(store.location):
        folder = Path(scratch) / MODEL_NAME
        save_model(model, features, folder, code_files, run_id)
        return _upload(store, store.client.get_run(run_id), folder, len(features), source).model_uri


def load_model(store: Store, run_id: str) -> StackModel:
    """The run's newest model."""
    with explained(store.location):
        run = store.client.get_run(run_id)
        model = _newest_model(store, run)
        if model is None:
            command = store.location.command("fit", run_id[:8])
            raise StacklabError(f"The run {label(run)} has no model yet. Fit one with `{command}`.")
        return read_model(_local_folder(store, model))


def fitted_on(store: Store, run_id: str) -> str | None:
    """Where the table of the run's newest model came from, which need not be the run's own."""
    with explained(store.location):
        model = _newest_model(store, store.client.get_run(run_id))
    return model.tags.get(_SOURCE_TAG) if model else None


def download_model(store: Store, run_id: str, folder: Path) -> bool:
    """Copy the run's newest model, and return whether it has one."""
    with explained(store.location):
        if model := _newest_model(store, store.client.get_run(run_id)):
            check_whole(source := _local_folder(store, model))
            shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__pycache__"))
        return model is not None


def _upload(store: Store, run: Run, folder: Path, rows: int, source: str) -> LoggedModel:
    params = {key: value for key, value in run.data.params.items() if not key.startswith(_NOT_OF_THE_MODEL)}
    tags = {NOTE_TAG: shortened(_description(run, rows), LONGEST_TAG), _SOURCE_TAG: source}
    model = store.client.create_logged_model(run.info.experiment_id, MODEL_NAME, run.info.run_id, tags, params)
    try:
        store.files(model.artifact_location).log_artifacts(str(folder))
    except BaseException:
        # `runs:/<id>/model` means the newest model, whole or not.
        store.client.delete_logged_model(model.model_id)
        raise
    store.client.finalize_logged_model(model.model_id, LoggedModelStatus.READY)
    store.client.log_outputs(run.info.run_id, [LoggedModelOutput(model.model_id, step=0)])
    store.client.log_batch(run.info.run_id, list(_scores(store, run, model.model_id)), synchronous=True)
    return model


def _description(run: Run, rows: int) -> str:
    of_other_fits = "are that run's means over held-out test rows, of stacks that were fitted on fewer"
    scores = _SCORES_OF_THIS_FIT.get(run.data.params.get("splits.kind", ""), of_other_fits)
    about = f"The stack of run {run.info.run_id[:8]}, fitted on {rows:,} rows. Its metrics {scores}."
    return f"{about}\n\n{run.data.tags.get(NOTE_TAG, '')}".strip()


def _scores(store: Store, run: Run, model_id: str) -> Iterator[Metric]:
    """The headline's scores, for the model's page. They keep their timestamps, so the run gets no duplicates."""
    dataset = run.inputs.dataset_inputs[0].dataset if run.inputs and run.inputs.dataset_inputs else None
    source = {"dataset_name": dataset.name, "dataset_digest": dataset.digest} if dataset else {}
    side = run.data.tags.get(METRIC_TAG, "test").partition("_")[0]
    for key in (key for key in run.data.metrics if key.startswith(f"{side}_") and "/" not in key):
        for point in store.client.get_metric_history(run.info.run_id, key)[:1]:
            yield Metric(key, point.value, point.timestamp, point.step, model_id=model_id, **source)


def _newest_model(store: Store, run: Run) -> LoggedModel | None:
    condition = f"source_run_id = '{run.info.run_id}' AND name = '{MODEL_NAME}'"
    models = store.client.search_logged_models([run.info.experiment_id], condition)
    ready = [model for model in models if model.status == LoggedModelStatus.READY]
    return max(ready, key=lambda model: model.creation_timestamp, default=None)


def _local_folder(store: Store, model: LoggedModel) -> Path:
    files = store.files(model.artifact_location)
    if isinstance(files, LocalArtifactRepository):
        return Path(files.artifact_dir)
    # Kept until the process ends, since the model's own code may import more of itself as it predicts.
    folder = tempfile.mkdtemp(prefix="stacklab-model-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(files.download_artifacts("", folder))
