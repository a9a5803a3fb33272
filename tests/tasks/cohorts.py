"""Simulated cohorts whose true risks are known."""

import numpy as np
import pandas as pd

from stacklab.core.rows import Rows
from stacklab.learners.estimators.survival.follow_up import FollowUp
from stacklab.tasks.survival.task import Survival

COHORT = ["data.path=cohort.csv", "data.target=time", "data.event=status", "n_jobs=1"]
QUICK = [*COHORT, "learners=[cox,mean]", "tuning=none", "splits.n=2", "folds.k=3"]


def cohort(rows=200, seed=0, shift=0.0):
    """Exponential times with the log hazard ratio a + 0.5 * b. About a third are censored."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(shift, size=rows).round(3), rng.integers(2, size=rows)
    event, censoring = rng.exponential(np.exp(-a - 0.5 * b)), rng.exponential(2.0, rows)
    frame = pd.DataFrame({"a": a, "b": np.array(["u", "v"])[b], "time": np.minimum(event, censoring).round(4)})
    return frame.assign(status=(event <= censoring).astype(int))


def true_risks(frame, horizons):
    return 1 - np.exp(-np.outer(np.exp(frame["a"] + 0.5 * (frame["b"] == "v")), horizons))


def rows_of(frame, horizons, weight=None):
    y = FollowUp(frame["time"].to_numpy(float), frame["status"].to_numpy(bool), None).signed
    return Rows(frame.drop(columns=["time", "status"]), y, Survival(np.array(horizons, dtype=float)), weight)


def crossing(rows, horizons, seed):
    """Weibull times whose shape depends on `arm`, with 40% censored; and the true risks."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd")).assign(arm=rng.integers(2, size=rows))
    shape, scale = np.where(frame["arm"], 2.5, 0.6), np.exp(-0.4 * frame["a"].to_numpy())
    event, censoring = scale * rng.weibull(shape), rng.exponential(1.58, rows)
    frame = frame.assign(time=np.minimum(event, censoring), status=(event <= censoring).astype(int))
    return frame, 1 - np.exp(-((np.array(horizons) / scale[:, None]) ** shape[:, None]))
