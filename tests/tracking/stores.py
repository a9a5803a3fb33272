"""Real MLflow stores holding made-up runs, so that tracking is tested with no tuning."""

import tempfile
from functools import cache
from pathlib import Path

from stacklab.data.load import load_dataset
from stacklab.data.settings import DataSettings
from stacklab.storage.results import REPORT, write_result
from stacklab.tracking.location import locate
from stacklab.tracking.recording import recording
from stacklab.tracking.store import open_store
from tests.stats.synthetic import full_result


def new_store(folder="mlruns"):
    return open_store(locate(str(folder)))


@cache
def small_result():
    return full_result(["ridge", "knn"], n_splits=3)


@cache
def boston():
    return load_dataset(DataSettings(builtin="boston"), seed=0)


def log_run(store, name="demo", result=None, experiment="stacklab", report="<p>A report</p>"):
    result = result or small_result()
    with recording(store, experiment, name, result.config) as run, tempfile.TemporaryDirectory() as folder:
        write_result(result, Path(folder))
        (Path(folder) / REPORT).write_text(report, "utf-8")
        run.log_result(result, Path(folder), boston())
    return run.run_id


def log_empty_run(store, name="demo", experiment="stacklab", config=None):
    with recording(store, experiment, name, config or {}) as run:
        return run.run_id


def log_failed_run(store, name="demo", experiment="stacklab"):
    try:
        with recording(store, experiment, name, {}) as run:
            raise ZeroDivisionError("no rows")
    except ZeroDivisionError:
        return run.run_id


def files_in(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}
