"""Writing one run to the store."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlflow import entities
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from stacklab.core.errors import StacklabError, describe
from stacklab.data.dataset import Dataset
from stacklab.storage.results import FORMAT_VERSION, REPORT, url_safe
from stacklab.storage.tables import Manifest, RunResult
from stacklab.tracking.entries import (
    LONGEST_NAME,
    LONGEST_TAG,
    chosen_params,
    config_params,
    leading_metrics,
    result_metrics,
    safe_key,
    shortened,
    split_metrics,
)
from stacklab.tracking.experiments import ensure_experiment
from stacklab.tracking.liveness import claim, owner_tags
from stacklab.tracking.location import without_credentials
from stacklab.tracking.store import RUN_TAG, Store, explained

DATASET_TAG = "stacklab.dataset"
METRIC_TAG = "stacklab.metric"
DIGEST_TAG = "stacklab.data_sha256"
ERROR_TAG = "stacklab.error"
SWEPT_TAGS = "swept"
"""How the tags start that hold a job's values of the swept keys."""
NOTE_TAG = "mlflow.note.content"
"""The description on a page of the UI, in Markdown."""
_SECONDS_BETWEEN_UPDATES = 2
_LONGEST_SCHEMA = 1_000_000
"""MLflow refuses a longer one. The manifest names every column all the same."""
_AMOUNTS = "amounts"
"""The one config key whose value is decided during the run. It is logged last, since a param cannot change."""
COLUMN_TYPES = {"number": "double", "text": "string", "date": "datetime"}
"""What MLflow calls each kind of column."""


@dataclass
class Recording:
    """A run that is open in the store."""

    store: Store
    run_id: str
    experiment_id: str
    artifact_uri: str
    _unsent: list[entities.Metric] = field(default_factory=list)
    _sent: set[tuple[str, int]] = field(default_factory=set)
    _scores: list[Mapping[str, Any]] = field(default_factory=list)
    _last_update: float = field(default_factory=time.monotonic)

    def log_split(self, step: int, scores: Sequence[Mapping[str, Any]], headline: str, metric: str) -> None:
        """Log the scores of a finished split. Quick splits are sent together, and any left over go with the result."""
        self._scores += [row for row in scores if row["metric"] == metric]
        self._unsent += split_metrics(step, scores, headline)
        if time.monotonic() - self._last_update < _SECONDS_BETWEEN_UPDATES:
            return
        with suppress(StacklabError), explained(self.store.location):
            leading = leading_metrics(self._scores, headline)
            self.store.client.log_batch(self.run_id, [*leading, *self._unsent], synchronous=True)
            self._sent |= {(point.key, point.step) for point in (*leading, *self._unsent)}
        self._unsent, self._last_update = [], time.monotonic()

    def log_result(
        self, result: RunResult, folder: Path, dataset: Dataset, verdict: str = "", digest: str = ""
    ) -> None:
        """Log the metrics, the dataset, and every file in `folder`.

        `verdict`, in Markdown, describes the run, and `digest` is that of the data's file.
        """
        link = f"#/experiments/{self.experiment_id}/runs/{self.run_id}/artifacts/{REPORT}"
        note = f"{shortened(verdict, LONGEST_TAG - 200)}\n\n[Open the report]({link})"
        tags = [*_result_tags(result.manifest, result.side), entities.RunTag(NOTE_TAG, note)]
        tags += [entities.RunTag(DIGEST_TAG, digest)] if digest else []
        metrics = [metric for metric in result_metrics(result) if (metric.key, metric.step) not in self._sent]
        with explained(self.store.location):
            self._log_files(folder)
            amounts = config_params({key: value for key, value in result.config.items() if key == _AMOUNTS and value})
            self.store.client.log_batch(
                self.run_id, metrics, [*amounts, *chosen_params(result)], tags, synchronous=True
            )
            self._log_input(_dataset_input(dataset, result.manifest))

    def _log_files(self, folder: Path) -> None:
        files = self.store.files(self.artifact_uri)
        if isinstance(files, LocalArtifactRepository):
            files.log_artifacts(str(folder))
            return
        for file in filter(Path.is_file, folder.rglob("*")):
            files.log_artifact(str(file), "/".join(map(url_safe, file.relative_to(folder).parent.parts)) or None)

    def _log_input(self, dataset: entities.DatasetInput) -> None:
        try:
            self.store.client.log_inputs(self.run_id, [dataset])
        except MlflowException:
            # Of two runs that add the same new dataset at once, one is refused. The second time, it finds it there.
            self.store.client.log_inputs(self.run_id, [dataset])


def opening_tags(metric: str, swept: Mapping[str, str]) -> list[entities.RunTag]:
    """They choose the columns of the UI's table, which may be opened while the run is still going."""
    tags = {METRIC_TAG: metric} | {safe_key((SWEPT_TAGS, *key.split(".")), "."): value for key, value in swept.items()}
    return [entities.RunTag(key, shortened(value, LONGEST_TAG)) for key, value in tags.items()]


@contextmanager
def recording(
    store: Store,
    experiment: str,
    name: str,
    config: dict[str, Any],
    started: float | None = None,
    tags: Sequence[entities.RunTag] = (),
) -> Iterator[Recording]:
    """A run that is RUNNING inside the block, and then FINISHED, FAILED or, if it was interrupted, KILLED."""
    with ExitStack() as claimed:
        run = _start(store, experiment, name, started or time.time(), claimed)
        run_id, artifact_uri = run.run_id, store.reachable(run.artifact_uri)
        try:
            store.check_files(artifact_uri)
            with explained(store.location):
                known = {key: value for key, value in config.items() if key != _AMOUNTS}
                store.client.log_batch(run_id, params=config_params(known), tags=tags, synchronous=True)
            yield Recording(store, run_id, run.experiment_id, artifact_uri)
        except BaseException as error:
            _abandon(store, run_id, error)
            raise
        with explained(store.location):
            store.client.set_terminated(run_id, "FINISHED")


def _start(store: Store, experiment: str, name: str, started: float, claimed: ExitStack) -> entities.RunInfo:
    tags = {RUN_TAG: str(FORMAT_VERSION), "mlflow.source.name": "stacklab", **owner_tags()}
    run_name = shortened(without_credentials(name), LONGEST_NAME)
    with explained(store.location):
        store.check_database()
        experiment_id = ensure_experiment(store, experiment)
        with store.exclusive():  # No other command may see the run before it is claimed.
            run = store.client.create_run(experiment_id, int(started * 1000), tags=tags, run_name=run_name).info
            claimed.enter_context(claim(store.location, run.run_id))
            return run


def _abandon(store: Store, run_id: str, error: BaseException) -> None:
    # A full disk fails this too. The first error is the one to report, and a later command closes the run.
    with suppress(MlflowException, OSError):
        if isinstance(error, Exception):
            store.client.set_terminated(run_id, "FAILED")
            cause = shortened(without_credentials(describe(error)), LONGEST_TAG)
            store.client.set_tag(run_id, ERROR_TAG, cause, synchronous=True)
        else:
            store.client.set_terminated(run_id, "KILLED")


def _result_tags(manifest: Manifest, side: str) -> list[entities.RunTag]:
    tags = {
        DATASET_TAG: manifest.dataset,
        METRIC_TAG: f"{side}_{manifest.metric}",
        "stacklab.headline": manifest.headline,
        "mlflow.source.git.commit": manifest.git_commit,
    }
    return [entities.RunTag(key, shortened(value, LONGEST_TAG)) for key, value in tags.items() if value]


def _dataset_input(dataset: Dataset, manifest: Manifest) -> entities.DatasetInput:
    columns = [{"name": name, "type": COLUMN_TYPES[kind]} for name, kind in dataset.schema.inputs.items()]
    schema = json.dumps({"mlflow_colspec": columns})
    described = entities.Dataset(
        name=shortened(dataset.name, LONGEST_NAME),
        digest=manifest.data_fingerprint,
        source_type="local",
        source=json.dumps({"uri": without_credentials(dataset.source)}),
        schema=schema if len(schema) <= _LONGEST_SCHEMA else None,
        profile=json.dumps({"num_rows": len(dataset.rows), "num_columns": len(columns)}),
    )
    return entities.DatasetInput(described, [entities.InputTag("mlflow.data.context", "training")])
