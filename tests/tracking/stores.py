"""Real MLflow stores holding made-up runs, so that tracking is tested with no tuning."""

import atexit
import shutil
import subprocess
import sys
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


@cache
def _empty_store_folder():
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    open_store(locate(folder))
    return folder


def new_store(folder="mlruns"):
    """A copy of one empty store, which is much quicker than creating each."""
    shutil.copytree(_empty_store_folder(), folder)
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


def start_python(script, *args, **options):
    command = [sys.executable, "-c", script, *map(str, args)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)
