"""Preprocessing of the features and the target."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from stacklab.core.rows import Rows
from stacklab.tasks.regression.target import NumericTarget
from stacklab.tasks.regression.task import Regression
from tests.learners.tables import encode, made_up

KINDS = ["scaled", "one_hot", "ordinal", "target", "robust"]


@pytest.mark.parametrize(
    ("kind", "scaler", "coder"),
    [
        ("scaled", StandardScaler(), OneHotEncoder(handle_unknown="ignore", sparse_output=False)),
        ("one_hot", "passthrough", OneHotEncoder(handle_unknown="ignore", sparse_output=False)),
        ("ordinal", "passthrough", OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)),
    ],
)
def test_it_matches_scikit_learn(kind, scaler, coder):
    rows, new = made_up(messy=True), made_up(seed=1, messy=True).X
    new.loc[0, "town"] = "never seen"
    theirs = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), scaler), [*"abcd", "constant"]), (coder, ["town"])
    )
    ours, matrix = encode(kind, rows)
    assert_allclose(matrix, theirs.fit_transform(rows.X.fillna({"town": "(missing)"})), atol=1e-12)
    assert_allclose(ours.transform(new), theirs.transform(new.fillna({"town": "(missing)"})), atol=1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_a_column_with_no_values_gives_finite_numbers(kind):
    rows = made_up()
    assert np.isfinite(encode(kind, rows.with_features(rows.X.assign(a=np.nan)))[1]).all()


def test_target_means_are_shrunk_and_an_unseen_category_gets_the_overall_mean():
    rows = Rows(pd.DataFrame({"shop": ["a"] * 6 + ["b"] * 6}), np.repeat([30.0, 10.0], 6), Regression())
    encoder, _ = encode("target", rows)
    assert_allclose(encoder.transform(pd.DataFrame({"shop": ["a", "b", "c"]}))[:, 0], [6 / 9, -6 / 9, 0])


def test_target_means_do_not_show_a_fitting_row_its_own_target():
    rng = np.random.default_rng(0)
    rows = Rows(pd.DataFrame({"id": (np.arange(2000) // 2).astype(str)}), rng.normal(size=2000), Regression())
    encoder, left_out = encode("target", rows)
    assert abs(np.corrcoef(left_out[:, 0], rows.y)[0, 1]) < 0.1
    assert np.corrcoef(encoder.transform(rows.X)[:, 0], rows.y)[0, 1] > 0.6


def test_target_means_leave_out_a_rows_whole_group():
    groups = np.arange(100) // 5
    rows = Rows(pd.DataFrame({"person": groups.astype(str)}), groups.astype(float), Regression())
    assert encode("target", rows)[1].any()
    assert not encode("target", replace(rows, groups=groups))[1].any()


def test_robust_scaling_keeps_the_order_and_bounds_an_outlier():
    values = np.sort(np.random.default_rng(0).lognormal(size=200))
    encoder, scaled = encode("robust", Rows(pd.DataFrame({"x": values}), values, Regression()))
    assert (np.diff(scaled[:, 0]) > 0).all()
    assert np.abs(encoder.transform(pd.DataFrame({"x": [-1e12, 1e12]}))).max() < 4


@pytest.mark.parametrize(
    ("bend", "power"),
    [(np.exp, 0), (lambda z: (z + 3.5) ** 2, 0.5), (lambda z: z + 9, 1), (lambda z: np.exp(z) - 1, 1)],
)
def test_an_unskewed_target_finds_its_power_and_comes_back(bend, power):
    y = bend(np.random.default_rng(0).normal(size=500).clip(-3, 3))
    target = NumericTarget.of(y, "unskewed")
    assert target.power == power
    assert_allclose(target.decode(target.encode(y)).ravel(), y)
    assert (target.encode(y).mean(), target.encode(y).std()) == pytest.approx((0, 1))
