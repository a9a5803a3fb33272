"""Pairs of categories, free text and the sparse encoding: what they learn, and that they leak nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from stacklab import StackRegressor
from stacklab.core.folds import kfold
from stacklab.core.rows import Rows
from stacklab.stacking.members import plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import compute
from stacklab.tasks.regression.task import Regression
from stacklab.tuning.search import Tuning
from tests.learners.tables import encode, shipped

WORDS = np.array([f"word{number}" for number in range(300)])


def table(count, seed=0):
    """The target is the sum of a pair's effect, which neither column shows alone, and of two words in a row."""
    rng = np.random.default_rng(seed)
    a, b, late = rng.integers(0, 8, count), rng.integers(0, 8, count), rng.random(count) < 0.5
    notes = [f"{' '.join(rng.choice(WORDS, 5))} {'Not good' if is_late else 'good, not bad'}" for is_late in late]
    X = pd.DataFrame({"a": a.astype(str), "b": b.astype(str), "x": rng.normal(size=count), "note": notes})
    return X, (a + b) % 2 * 2.0, 3.0 * late


def by_name(encoder, matrix):
    return pd.DataFrame(np.asarray(matrix, dtype=float), columns=encoder.names)


def test_a_pairs_mean_is_that_of_its_rows_shrunk():
    X, pair, _ = table(1000)
    encoder, _ = encode("crossed", Rows(X[["a", "b", "x"]], pair, Regression()))
    found, cells = by_name(encoder, encoder.transform(X[["a", "b", "x"]])), pd.Series(pair).groupby([X["a"], X["b"]])
    count = cells.transform("size")
    assert_allclose(found["a × b (mean 0)"], (pair - pair.mean()) / pair.std() * count / (count + 3), rtol=1e-5)
    assert_array_equal(found["a × b (count)"], count)


@pytest.mark.parametrize("grouped", [False, True])
def test_the_fitting_rows_features_tell_nothing_of_a_target_that_is_noise(grouped):
    X, groups = table(600)[0], np.arange(600)
    if grouped:  # Each row thrice, with the same noise.
        X, groups = pd.concat([X[:200]] * 3, ignore_index=True), np.tile(np.arange(200), 3)
    noise = np.random.default_rng(1).normal(size=600)[groups]
    rows = Rows(X, noise, Regression(), groups=groups if grouped else None)
    encoder, matrix = encode("crossed", rows, free_text=["note"])
    left_out = by_name(encoder, matrix)
    leaky = by_name(encoder, encoder.transform(X))
    for name in ("a × b (mean 0)", "note (score 0)"):
        assert np.corrcoef(left_out[name], noise)[0, 1] < 0.15 < 0.25 < np.corrcoef(leaky[name], noise)[0, 1]


@pytest.mark.parametrize("kind", ["nested", "none"])
@pytest.mark.parametrize(
    ("name", "preprocess"),
    [("lightgbm", "crossed"), ("catboost", "native"), ("xgboost", "native"), ("sparse_linear", "sparse")],
)
def test_a_rows_target_reaches_neither_its_pairs_nor_its_text_nor_where_its_fit_stops(name, preprocess, kind):
    X, pair, words = table(150)
    keys = {} if name == "sparse_linear" else {"early_stopping": 3, "params": {"learning_rate": 0.8}}
    learner = shipped(name, preprocess=preprocess, **keys).with_preprocessing(free_text=("note",))
    rows = Rows(X, pair + words, Regression())
    spec, folds = StackSpec([[learner]], Tuning(kind, trials=2, inner_folds=2), rows.task.metrics[0]), kfold(rows, 2, 0)
    spoiled = rows.y.copy()
    spoiled[folds[0][1]] = 100 - 7 * spoiled[folds[0][1]]
    first, second = (
        compute(plan_units([learner], SplitData.of_all(replace(rows, y=y), folds, 0), spec)[0])
        for y in (rows.y, spoiled)
    )
    assert first.failure is None
    assert_array_equal(first.held, second.held)


@pytest.mark.parametrize("name", ["sparse_linear", "ridge", "lightgbm", "knn"])
def test_a_learner_reads_free_text_that_it_has_never_seen(name):
    (X, _, y), (new, _, truth) = table(300), table(100, seed=1)
    stack = StackRegressor([name], tuning="none", cv=2, random_state=0).fit(X[["note"]], y)
    assert stack.score(new[["note"]], truth) > 0.75
    assert_allclose(stack.predict(new[["note"]][:1]), stack.predict(new[["note"]])[:1])


def test_text_with_no_spaces_and_empty_text_are_read():
    notes = pd.Series(["荷物が遅れた", "荷物が届いた", None, "..."] * 15, dtype="str")
    rows = Rows(pd.DataFrame({"note": notes}), np.resize([1.0, 0, 0, 0], 60), Regression())
    encoder, _ = encode("ordinal", rows, free_text=["note"])
    late, on_time, *unknown = encoder.transform(pd.DataFrame({"note": ["また遅れた", "無事届いた", "", "x"]}))[:, 0]
    assert late > max(on_time, *unknown)


def test_every_category_gets_a_sparse_indicator():
    shop = np.arange(30_000) % 10_000
    X = pd.DataFrame({"shop": shop.astype(str), "x": np.where(shop == 0, np.nan, np.sin(shop))})
    encoder, matrix = encode("sparse", Rows(X, shop * 1.0, Regression()))
    assert sparse.issparse(matrix)
    assert matrix.shape[1] == len(encoder.names) > 10_000
    assert matrix.nnz <= 5 * len(X)
    assert matrix[[7], [encoder.names.index("shop=7")]] == 1
    splines = matrix[:, [position for position, name in enumerate(encoder.names) if "knot" in name]]
    assert_allclose(splines.sum(axis=1), 1)


def test_sparse_linear_follows_a_curve():
    x = np.random.default_rng(0).uniform(-3, 3, (600, 1))
    assert (
        StackRegressor(["sparse_linear"], tuning="none").fit(x, np.sin(2 * x[:, 0])).score(x, np.sin(2 * x[:, 0]))
        > 0.95
    )
