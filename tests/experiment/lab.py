"""Small tables and cheap runs."""

import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd

from stacklab.commands.jobs import Request, prepare_jobs
from stacklab.execution.executors import LocalExecutor
from stacklab.execution.unit_runner import UnitRunner
from stacklab.experiment.runner import run_experiment

REFERENCE = Path(__file__).parents[1] / "reference"
FILE = ["data=file", "data.path=table.csv", "data.target=y"]
SMALL = [*FILE, "learners=[ridge,knn]", "splits.n=2", "folds.k=2", "n_jobs=1"]
QUICK = [*SMALL, "tuning=none"]
TUNED = [*SMALL, "tuning.trials=3", "tuning.inner_folds=2"]


class NoProgress:
    def expect(self, units, seconds, workers):
        pass

    def advance(self, position):
        pass


def table(rows=60, seed=0):
    """`tag` rounds down to the row's number."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(size=(3, rows))
    return pd.DataFrame({"tag": np.arange(rows) + 0.5, "a": a, "b": b, "y": 2 * a + b**2 + noise / 2})


def save(frame=None, name="table.csv"):
    frame = table() if frame is None else frame
    frame.to_csv(name, index=False)
    return frame


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, "utf-8")


def probe(name, kind, preprocess="scaled", **arguments):
    """The override that defines a learner from probes.py."""
    if not Path("probes.py").exists():
        shutil.copy(Path(__file__).with_name("probes.py"), "probes.py")
    keys = "".join(f",{key}:{value}" for key, value in arguments.items())
    return f"learner.{name}={{regression:{{_target_:probes.{kind}{keys}}},preprocess:{preprocess}}}"


def job(*overrides, **options):
    [only] = prepare_jobs(Request(overrides, **options))
    return only


def evaluate(*overrides, **options):
    """A run's result, without MLflow and the report."""
    ready = job(*overrides, **options)
    fitter = UnitRunner(LocalExecutor(ready.experiment.settings.n_jobs), ready.cache, NoProgress())
    return run_experiment(ready.experiment, fitter, ready.notices)


def score(result, method, metric="test_rmse"):
    return result.scores.set_index(["method", "metric"]).sort_index().loc[[(method, metric)], "value"].to_numpy()


def assert_same(first, second):
    """To the last bit, in all but the seconds taken."""
    for name in ("scores", "weights", "members", "trials", "contributions", "failures"):
        tables = (getattr(result, name).drop(columns="seconds", errors="ignore") for result in (first, second))
        pd.testing.assert_frame_equal(*tables, check_exact=True)
    for split, predictions in first.predictions.items():
        for name, frame in predictions.tables.items():
            pd.testing.assert_frame_equal(frame, getattr(second.predictions[split], name), check_exact=True)


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return outcome
