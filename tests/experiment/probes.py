"""Estimators that watch, wait or fail on request. Tests copy this file into their folder, as a user's own module."""

import contextlib
import json
import os
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

SHIFT = 0.0


class Plain(RegressorMixin, BaseEstimator):
    """Ridge regression that takes no sample weights."""

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y):
        self.model_ = Ridge(self.alpha).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X) + SHIFT


class Witness(RegressorMixin, BaseEstimator):
    """Writes down which rows it was fitted on and asked about. It knows a row by the column `tag`."""

    def __init__(self, alpha=1.0):
        self.alpha = alpha

    def fit(self, X, y, sample_weight=None):
        self.seen_ = {"fit": X["tag"].astype(int).tolist(), "weights": np.ravel(sample_weight).tolist()}
        self.mean_ = np.average(y, weights=sample_weight)
        return self

    def predict(self, X):
        with Path("witnessed.jsonl").open("a") as file:
            print(json.dumps(self.seen_ | {"asked": X["tag"].astype(int).tolist()}), file=file)
        return self.mean_ + X["a"].to_numpy() / self.alpha


class Faulty(RegressorMixin, BaseEstimator):
    """Fails always, or only when alpha is `bad_alpha`, or only when it is fitted on `bad_size` rows."""

    def __init__(self, how="raise", alpha=1.0, bad_alpha=None, bad_size=None):
        self.how, self.alpha, self.bad_alpha, self.bad_size = how, alpha, bad_alpha, bad_size

    def fit(self, X, y):
        self.size_ = len(y)
        return self

    def predict(self, X):
        if self.bad_alpha not in (None, self.alpha) or self.bad_size not in (None, self.size_):
            return X["a"].to_numpy()
        if self.how == "die":
            os._exit(9)
        if self.how == "gaps":
            return np.full(len(X), np.nan)
        raise RuntimeError("broken on request")


class Gated(Plain):
    """Waits while `gate` is a folder, and leaves its process id there."""

    def __init__(self, gate="gate", alpha=1.0, swallows_interrupts=False):
        self.gate, self.alpha, self.swallows_interrupts = gate, alpha, swallows_interrupts

    def fit(self, X, y):
        with contextlib.suppress(FileNotFoundError, *[KeyboardInterrupt] * self.swallows_interrupts):
            Path(self.gate, str(os.getpid())).touch()
            while Path(self.gate).is_dir():
                time.sleep(0.02)
        return super().fit(X, y)
