"""The estimators read a DataFrame as the command reads a Parquet file."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression

from stacklab import StackRegressor
from stacklab.cli.main import main
from tests.commands import call

QUICK = {"tuning": "none", "cv": 3, "random_state": 0}


def sales(rows=90):
    random = np.random.default_rng(0)
    day, size, rooms = random.integers(0, 900, rows), random.normal(size=rows), random.integers(1, 6, rows)
    shop, is_open = random.integers(0, 3, rows), random.random(rows) > 0.5
    X = pd.DataFrame(
        {
            "sold": pd.Timestamp("2021-01-01") + pd.to_timedelta(day, unit="D"),
            "size": pd.array(size, dtype="float[pyarrow]"),
            "rooms": pd.array([None, *rooms[1:]], dtype="Int64"),
            "shop": pd.array(np.array(["a", "b", None])[shop], dtype="large_string[pyarrow]"),
            "open": pd.array(is_open, dtype="boolean"),
        }
    )
    return X, day / 100 + size + rooms + 2 * (shop == 1) + is_open + random.normal(0, 0.3, rows)


def test_the_estimator_predicts_as_the_command_does_from_the_same_parquet_file():
    X, y = sales()
    X[:70].assign(y=y[:70]).to_parquet("train.parquet")
    X[70:].to_parquet("new.parquet")
    # Neither the learner nor the meta-learner depends on the folds, which the two draw from different seeds.
    run = ["data.path=train.parquet", "data.target=y", "learners=[linear]", "meta=average", "tuning=none", "splits.n=2"]
    for command in ([*run, "n_jobs=1"], ["fit", "latest"], ["predict", "latest", "new.parquet", "-o", "out.csv"]):
        call(*command)
    stack = StackRegressor(["linear"], "average", **QUICK).fit(X[:70], y[:70])
    assert_allclose(stack.predict(X[70:]), pd.read_csv("out.csv").prediction, rtol=1e-10)
    assert stack.score(X[70:], y[70:]) > 0.95


def test_predictions_are_printed_as_utf8_in_any_locale(monkeypatch):
    X, y = sales()
    X.assign(y=y, shop="Łódź").to_parquet("train.parquet")
    call("data.path=train.parquet", "data.target=y", "learners=[linear]", "tuning=none", "splits.n=2", "n_jobs=1")
    call("fit", "latest")
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert main(["predict", "latest", "train.parquet", "--keep", "shop"]) == 0
    assert out.buffer.getvalue().decode().count("Łódź") == len(X)


class Witness(RegressorMixin, BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen.append(X)
        self.mean_ = y.mean()
        return self

    def predict(self, X):
        self.seen.append(X)
        return np.full(len(X), self.mean_)


@pytest.mark.parametrize("passthrough", [False, True])
@pytest.mark.parametrize("names", [list("abcde"), [4, 3, 2, 1, 0]])
def test_a_users_estimator_gets_x_as_it_was_passed(names, passthrough):
    X, y = sales()
    X = X.set_axis(names, axis=1).set_axis(pd.RangeIndex(100, 190, name="id"))
    Witness.seen.clear()
    stack = StackRegressor(["linear", ("own", Witness())], LinearRegression(), passthrough=passthrough, **QUICK)
    assert stack.fit(X, y).score(X, y) > 0.95
    assert stack.predict_members(X).index.equals(stack.oof_.index)
    assert len(Witness.seen) > 3
    for seen in Witness.seen:
        assert_frame_equal(seen, X.loc[seen.index])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("convert", [lambda X: X.to_numpy(object), lambda X: X.to_numpy(object).tolist()])
def test_object_arrays_and_lists_are_read_as_a_frame_is(convert):
    X, y = sales()
    X = X.astype({"size": "double[pyarrow]"})
    on_frame, on_other = (StackRegressor(["linear"], **QUICK).fit(table, y) for table in (X, convert(X)))
    assert_array_equal(on_other.predict(convert(X)), on_frame.predict(X))
    assert_array_equal(on_frame.predict(convert(X)), on_frame.predict(X))
