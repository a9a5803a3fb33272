"""A user's folder with a small table, and quick real runs on it."""

from pathlib import Path

import pandas as pd

from stacklab.tracking.location import locate
from stacklab.tracking.runs import list_runs
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.tracking.stacks import write_houses
from tests.tracking.stores import new_store

QUICK = ["tuning=none", "splits.n=2", "folds.k=3", "n_jobs=1"]
PRICES = ["data=file", "data.path=houses.csv", "data.target=price", "data.drop=[Id,band]"]
BANDS = ["data=file", "data.path=houses.csv", "data.target=band", "data.drop=[Id,price]"]
OWN_LEARNER = ["+learner.mine={regression:{_target_:mine.Shifted}}", "learners=[mine]", "meta=average"]

_OWN_ESTIMATOR = """
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from shift import SHIFT


class Shifted(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.mean_ = np.mean(y)
        return self

    def predict(self, X):
        return np.full(len(X), self.mean_ + SHIFT)
"""


def new_project(folder="."):
    """The table of houses, in a folder with an empty store and an estimator that predicts the mean plus 1."""
    folder = Path(folder)
    new_store(folder / "mlruns")
    (folder / "mine.py").write_text(_OWN_ESTIMATOR)
    (folder / "shift.py").write_text("SHIFT = 1\n")
    return pd.read_csv(write_houses(folder / "houses.csv"), dtype={"Id": "str"})


def quick_run(*overrides, cwd=None):
    return call(*QUICK, *overrides, cwd=cwd)


def runs_in(store="mlruns"):
    return list_runs(open_store(locate(store)))
