"""Finding runs in the store and reading their results."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from mlflow.entities import Experiment, Run
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from stacklab.core.errors import StacklabError, suggestion, unknown_name
from stacklab.storage.results import REPORT, read_result
from stacklab.storage.tables import RunResult
from stacklab.tracking.entries import LONGEST_NAME, shortened
from stacklab.tracking.recording import COLUMN_TYPES, DATASET_TAG, DIGEST_TAG, ERROR_TAG, METRIC_TAG
from stacklab.tracking.store import Store, explained

LATEST = "latest"
FINISHED = "FINISHED"

_RUN_ID = re.compile(r"[0-9a-f]{32}")


@dataclass(frozen=True)
class RunInfo:
    """What `stacklab list` shows of a run."""

    run_id: str
    name: str
    experiment: str
    status: str
    started: datetime
    """In the local time zone."""
    dataset: str
    """Empty for a run that has no result."""
    metric: str
    """Such as `test_rmse`."""
    score: float | None
    """The headline stack's mean over splits."""


def list_runs(store: Store, experiment: str | None = None) -> list[RunInfo]:
    """The runs, oldest first. Deleted runs, and runs that stacklab did not make, are left out."""
    with explained(store.location):
        experiments = _experiments_named(store, experiment)
        names = {found.experiment_id: found.name for found in experiments}
        return [_describe(run, names[run.info.experiment_id]) for run in store.search_runs(experiments)][::-1]


def describe_run(store: Store, run_id: str) -> RunInfo:
    with explained(store.location):
        run = store.client.get_run(run_id)
        return _describe(run, store.client.get_experiment(run.info.experiment_id).name)


def find_run(store: Store, reference: str) -> str:
    """The id of the run meant by an id, `latest`, a name or a unique start of an id, tried in that order."""
    return find_runs(store, [reference])[0]


def find_runs(store: Store, references: Iterable[str]) -> list[str]:
    """The same for several. The store is listed once at most."""
    every_run = cache(partial(list_runs, store))
    return [_by_id(store, each) or _by_name_or_prefix(store, every_run(), each) for each in references]


def load_result(store: Store, run_id: str, with_predictions: bool = True) -> RunResult:
    with explained(store.location):
        run = store.client.get_run(run_id)
        _check_finished(run)
        try:
            with _result_folder(store, run, with_predictions) as folder:
                result = read_result(folder, run_id, with_predictions=with_predictions)
        except FileNotFoundError as error:
            raise StacklabError(
                f"The run {label(run)} has lost a result file: {error.filename or error}. "
                "Move or copy a store as a whole folder, with its artifacts."
            ) from error
    started = result.manifest.started or _started(run).isoformat(timespec="seconds")
    rerun_command = store.location.rerun_command(run_id)
    return replace(result, manifest=replace(result.manifest, started=started), rerun_command=rerun_command)


def feature_kinds(store: Store, run_id: str) -> dict[str, str]:
    """The kind of each column that the run predicted from. Empty for a table that is too wide for MLflow."""
    with explained(store.location):
        inputs = store.client.get_run(run_id).inputs
    kinds = {column_type: kind for kind, column_type in COLUMN_TYPES.items()}
    datasets = [each.dataset for each in (inputs.dataset_inputs[:1] if inputs else [])]
    schemas = [json.loads(dataset.schema) for dataset in datasets if dataset.schema]
    return {column["name"]: kinds[column["type"]] for schema in schemas for column in schema["mlflow_colspec"]}


def data_digest(store: Store, run_id: str) -> str | None:
    """The digest of the file that the run read, if it recorded one."""
    with explained(store.location):
        return store.client.get_run(run_id).data.tags.get(DIGEST_TAG)


def label(run: Run) -> str:
    """A run's name and short id, for a message."""
    return f"'{run.info.run_name}' ({run.info.run_id[:8]})"


def _experiments_named(store: Store, name: str | None) -> list[Experiment]:
    by_name = {experiment.name: experiment for experiment in store.experiments()}
    if name is None:
        return list(by_name.values())
    if name not in by_name:
        raise unknown_name("MLflow experiment", name, by_name)
    return [by_name[name]]


def _describe(run: Run, experiment: str) -> RunInfo:
    metric = run.data.tags.get(METRIC_TAG, "")
    return RunInfo(
        run_id=run.info.run_id,
        name=run.info.run_name,
        experiment=experiment,
        status=run.info.status,
        started=_started(run),
        dataset=run.data.tags.get(DATASET_TAG, ""),
        metric=metric,
        score=run.data.metrics.get(metric),
    )


def _started(run: Run) -> datetime:
    return datetime.fromtimestamp(run.info.start_time / 1000).astimezone()


def _newest(store: Store, condition: str) -> str | None:
    with explained(store.location):
        newest = store.search_runs(store.experiments(), condition, runs_per_page=1)
        return next((run.info.run_id for run in newest), None)


def _by_id(store: Store, reference: str) -> str | None:
    if reference != LATEST:
        return _newest(store, f"attributes.run_id = '{reference}'") if _RUN_ID.fullmatch(reference) else None
    if run_id := _newest(store, f"attributes.status = '{FINISHED}'"):
        return run_id
    raise StacklabError(f"The store at {store.location.display} has no finished run. Start one with `stacklab run`.")


def _by_name_or_prefix(store: Store, runs: list[RunInfo], reference: str) -> str:
    # Matched here and not by MLflow, whose filter language cannot hold every name.
    if named := [run for run in runs if run.name == shortened(reference, LONGEST_NAME)]:
        finished = [run for run in named if run.status == FINISHED]
        return (finished or named)[-1].run_id
    ids = [run.run_id for run in runs if reference and run.run_id.startswith(reference)]
    if len(ids) > 1:
        raise StacklabError(f"The ids of {len(ids)} runs start with '{reference}'. Give more of the id.")
    if not ids:
        hint = suggestion(reference, [LATEST, *(run.name for run in reversed(runs))])
        raise StacklabError(f"No run '{reference}' in {store.location.display}. {hint} See `stacklab list runs`.")
    return ids[0]


def _check_finished(run: Run) -> None:
    if run.info.status == FINISHED:
        return
    advice = "Wait for it to finish." if run.info.status == "RUNNING" else "Start its command again."
    cause = f" It ended with: {run.data.tags[ERROR_TAG]}" if ERROR_TAG in run.data.tags else ""
    raise StacklabError(f"The run {label(run)} has no results, because it is {run.info.status}. {advice}{cause}")


@contextmanager
def _result_folder(store: Store, run: Run, with_predictions: bool) -> Iterator[Path]:
    files = store.files(run.info.artifact_uri)
    if isinstance(files, LocalArtifactRepository):
        yield Path(files.artifact_dir)
        return
    with tempfile.TemporaryDirectory() as folder:
        for entry in files.list_artifacts():
            if entry.path != REPORT and (with_predictions or not entry.is_dir):
                files.download_artifacts(entry.path, folder)
        yield Path(folder)
