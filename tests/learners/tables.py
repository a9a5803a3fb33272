"""Made-up rows with a known signal, and the shipped learners."""

import numpy as np
import pandas as pd

from stacklab.core.folds import kfold
from stacklab.core.rows import Rows
from stacklab.core.task_folders import task_named
from stacklab.learners.catalog import look_up, merged, read_catalog
from stacklab.learners.definition import build_learner
from stacklab.learners.evaluation import TuningProblem
from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.recipes import RECIPES, Needs
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.regression.task import Regression

CATALOG = read_catalog("learner")
QUICKER = {
    "random_forest": {"n_estimators": 12},
    "extra_trees": {"n_estimators": 12},
    "catboost": {"iterations": 15, "learning_rate": 0.4, "border_count": 32},
    "lightgbm": {"n_estimators": 25, "learning_rate": 0.15},
    "mlp": {"steps": 60, "width": 24, "learning_rate": 0.03},
    "periodic_mlp": {"steps": 60, "width": 16, "depth": 2},
    "gaussian_process": {"max_iter": 8},
}
"""Smaller models, for the tests that fit every learner many times."""


def made_up(width=1, n=150, seed=0, messy=False, weighted=False):
    """A width of 1 is regression; any other is the number of classes. Only `a` and `b` matter."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
    signal = (2 * X["a"] + np.abs(X["b"]) + rng.normal(size=n) / 3).to_numpy()
    if messy:
        X["c"] = X["c"].mask(rng.random(n) < 0.2)
        X["town"] = pd.Series(rng.choice(["Ås", "Bø", "<b>", None], n), dtype="str")
        X["constant"] = 1.0
    weight = rng.integers(1, 4, n).astype(float) if weighted else None
    if width == 1:
        return Rows(X, 50 + 10 * signal, Regression(), weight=weight)
    y = np.digitize(signal, np.quantile(signal, np.arange(1, width) / width))
    return Rows(X, y, Classification(np.array(["x", "y", "z"])[:width]), weight)


def shipped(name, task="regression", **changes):
    task = task_named(task, None) if isinstance(task, str) else task
    return build_learner(name, merged(look_up(name, CATALOG, "learner"), changes), task)


def problem(learner, rows, exact=True, metric=None, k=3):
    return TuningProblem(learner, rows, kfold(rows, k, 0), rows.task.metric(metric), seed=7, exact=exact)


def encode(recipe, rows, **needs):
    """The fitted encoder, and its output for the fitting rows."""
    return Encoder(RECIPES[recipe](Needs(**needs))).fit(rows)
