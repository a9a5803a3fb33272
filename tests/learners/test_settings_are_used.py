"""A learner's setting is used or refused, under any name and wherever it is written."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import Pipeline
from xgboost import XGBRegressor

from stacklab import StackClassifier, StacklabError, StackRegressor, TunedEstimator
from stacklab.core.rows import Rows
from stacklab.learners.amounts import Amounts, limited
from stacklab.learners.learner import Configuration
from stacklab.tasks.regression.task import Regression
from tests.experiment.lab import SMALL, evaluate, job, save, table
from tests.learners.tables import made_up, shipped

ROWS = made_up()
ONCE = {"tuning": "none", "cv": 2, "random_state": 0}


def learner_of(name, *overrides):
    save()
    [learner] = job(*SMALL, f"learners=[{name}]", *overrides).experiment.spec.learners
    return learner


def fitted(name, rows=ROWS, **keys):
    learner = shipped(name, rows.task, **keys)
    return learner.fit(learner.prepare(rows), Configuration(), 0)


def member(estimator, X=ROWS.X, y=ROWS.y):
    return StackRegressor([("it", estimator)], "average", **ONCE).fit(X, y)


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("xgboost", ["learner.xgboost.params.eta=0.9"]),
        ("xgboost", ["learner.xgboost.regression.params.eta=0.9"]),
        ("boosting", ["experiment=best", "learner.boosting.params.eta=0.9"]),
        ("boosting", ["experiment=best", "learner.boosting.regression.eta=0.9"]),
        ("ordinal_lightgbm", ["experiment=best", "learner.lightgbm.params.shrinkage_rate=0.9"]),
        ("b", ["+learner.a={base:xgboost,params:{learning_rate:0.2}}", "+learner.b={base:a,params:{eta:0.9}}"]),
        ("b", ["+learner.a={base:xgboost,params:{eta:0.2}}", "+learner.b={base:a,params:{learning_rate:0.9}}"]),
    ],
    ids=str,
)
def test_another_name_beats_what_lies_beneath_and_leaves_the_search(name, overrides):
    learner = learner_of(name, *overrides)
    assert learner.sample.get_params()["learning_rate"] == learner.estimator.fixed["learning_rate"] == 0.9
    assert {"eta", "shrinkage_rate", "learning_rate"}.isdisjoint(learner.space)


def test_another_name_works_in_a_block_a_space_and_a_start():
    changes = ["regression.eta=0.2", "space.eta.high=0.9", "start=[{eta:0.5}]"]
    learner = learner_of("xgboost", *(f"learner.xgboost.{change}" for change in changes))
    assert learner.sample.learning_rate == 0.2
    assert learner.space["learning_rate"].extremes == [0.02, 0.9]
    assert learner.starts_within(learner.space)[0]["learning_rate"] == 0.5


@pytest.mark.parametrize("key", ["params.eta", "eta", "regression.eta"])
def test_a_meta_learner_takes_another_name(key):
    save()
    meta = job(*SMALL, "meta=xgboost", f"meta_learner.xgboost.{key}=0.9").experiment.metas["xgboost"]
    assert meta.learner.sample.get_params()["learning_rate"] == 0.9


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("xgboost", "params.eta=0.9 params.learning_rate=0.05", "'eta' and 'learning_rate' are two names"),
        ("lightgbm", "params.num_leaves=31 params.max_leaves=2", "two names"),
        ("lightgbm", "params.min_data=3 params.min_data_in_leaf=2", "two names"),
        ("catboost", "early_stopping=7 params.od_wait=9", "two names"),
        ("xgboost", "params.min_split_los=1", "Did you mean 'min_split_loss'"),
        ("xgboost", "params.num_leaves=4", "no parameter 'num_leaves'"),
        ("lightgbm", "params.feature_fracton=0.3", "Did you mean 'feature_fraction'"),
        ("lightgbm", "space.lamda_l1={low:0,high:1}", "Did you mean 'lambda_l1'"),
        ("catboost", "params.l2_leaf=3", "Did you mean 'l2_leaf_reg'"),
        ("svm", "start=[{c:3}]", "Did you mean 'C'"),
        ("lightgbm", "params.data_sample_strategy=goss params.bagging_fraction=0.5", "subsample must go"),
        ("catboost", "params.cat_features=[tga]", "Did you mean 'tag'"),
    ],
)
def test_what_cannot_be_followed_is_refused_before_any_fit(name, changes, message):
    with pytest.raises(StacklabError, match=message):
        learner_of(name, *(f"learner.{name}.{change}" for change in changes.split()))


def test_an_estimator_takes_another_name_alone_and_in_a_pipeline():
    expected = LGBMRegressor(n_estimators=5, num_leaves=2, verbose=-1).fit(ROWS.X, ROWS.y).predict(ROWS.X)
    other = LGBMRegressor(n_estimators=5, max_leaves=2)
    for estimator in (other, Pipeline([("model", other)])):
        assert_allclose(member(estimator).predict(ROWS.X), expected)
    piped = Pipeline([("model", LGBMRegressor(n_estimators=5, max_leaf=9))])
    tuned = TunedEstimator(piped, {"model__max_leaves": [2]}, trials=1, cv=2).fit(ROWS.X, ROWS.y)
    assert_allclose(tuned.predict(ROWS.X), expected)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LGBMRegressor(feature_fracton=0.3), "Did you mean 'feature_fraction'"),
        (XGBRegressor(eta=0.9, learning_rate=0.1), "two names"),
        (TunedEstimator(XGBRegressor(), {"eta": [0.1], "learning_rate": [0.2]}), "two names"),
        (TunedEstimator(CatBoostRegressor(), {"dept": [2]}), "Did you mean 'depth'"),
    ],
    ids=["mistyped", "twice", "twice in a space", "mistyped in a space"],
)
def test_an_estimators_wrong_name_is_refused(estimator, message):
    with pytest.raises(StacklabError, match=message):
        member(estimator)


def test_a_retired_parameter_that_changes_no_number_is_let_through():
    with pytest.warns(UserWarning, match="use_label_encoder"):
        assert member(XGBRegressor(n_estimators=9, n_jobs=1, use_label_encoder=False)).score(ROWS.X, ROWS.y) > 0.8


def test_a_meta_learners_own_threshold_is_refused_for_the_runs():
    save(table().assign(y=lambda frame: frame["y"] > 1))
    inner = "{_target_:sklearn.linear_model.LogisticRegression}"
    cut = f"{{_target_:sklearn.model_selection.FixedThresholdClassifier,threshold:0.2,estimator:{inner}}}"
    with pytest.raises(StacklabError, match="set threshold="):
        job(*SMALL, "meta=cut", f"+meta_learner.cut={cut}")


def test_a_range_of_fractions_stays_one_unless_whole_numbers_are_counts():
    costs = learner_of("svm", "learner.svm.space.C.low=1", "learner.svm.space.C.high=100").space["C"]
    assert (costs.extremes, costs.log, 2.5 in costs) == ([1, 100], True, True)
    assert (
        learner_of("extra_trees", "learner.extra_trees.space.max_features={low:1,high:3}")
        .space["max_features"]
        .is_whole
    )


def test_a_range_beats_a_shipped_fixed_value():
    learner = learner_of("boosting", "experiment=best", "learner.boosting.space.max_depth={low:2,high:3}")
    assert learner.space.keys() == {"max_depth", "n_estimators"}


def test_in_python_a_space_wins_over_that_in_its_bases_block():
    narrow = {"base": "ridge", "space": {"alpha": {"low": 5, "high": 6}}}
    stack = StackRegressor([("it", narrow)], trials=3, tuning="shared", cv=2).fit(ROWS.X, ROWS.y)
    assert all(5 < params["alpha"] < 6 for params in stack.trials_["params"])


def test_a_learners_own_trials_are_run():
    save()
    limits = ["learner.ridge.trials=5", "learner.knn.most_trials=9", "tuning.trials=2"]
    trials = evaluate(*SMALL, "tuning=shared", "splits.n=1", *limits).trials
    assert trials["learner"].value_counts().to_dict() == {"ridge": 5, "knn": 2}
    assert [shipped("catboost").search.trials_of(usual) for usual in (2, 20)] == [2, 4]
    assert shipped("catboost", trials=30).search.trials_of(20) == 30
    assert limited(shipped("svm", trials=50), Amounts(trials=30)).search.trials_of(20) == 30


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("xgboost", "early_stopping_rounds"),
        *(("lightgbm", key) for key in ("early_stopping_rounds", "early_stopping_round", "n_iter_no_change")),
        *(("catboost", key) for key in ("early_stopping_rounds", "od_wait")),
    ],
)
def test_a_librarys_own_word_for_stopping_early_is_followed(name, key):
    theirs, ours = (
        fitted(name, regression={"learning_rate": 0.9}, **keys)
        for keys in ({"params": {key: 2}}, {"early_stopping": 2})
    )
    assert_array_equal(theirs.predict(ROWS.X), ours.predict(ROWS.X))
    assert theirs.estimator.get_params()["early_stopping_rounds"] == 2
    assert max(theirs.settled.values()) < 30


@pytest.mark.parametrize(
    "estimator",
    [
        XGBRegressor(n_estimators=60, learning_rate=0.9, early_stopping_rounds=2, n_jobs=1),
        LGBMRegressor(n_estimators=60, learning_rate=0.9, min_child_samples=2, early_stopping_round=2, n_jobs=1),
        CatBoostRegressor(iterations=60, learning_rate=0.9, od_type="Iter", od_wait=2, thread_count=1),
        CatBoostRegressor(iterations=60, learning_rate=0.99, use_best_model=True, thread_count=1),
    ],
    ids=["xgboost", "lightgbm", "od_wait", "use_best_model"],
)
def test_an_estimator_that_asks_to_stop_early_does(estimator):
    noise = np.random.default_rng(0).normal(size=len(ROWS))
    assert max(member(estimator, y=noise).members_["params"][0].values()) < 20
    best = TunedEstimator(estimator, {"max_depth": [3]}, trials=1, cv=2).fit(ROWS.X, noise).best_estimator_
    assert next(getattr(best, name) for name in ("best_iteration", "best_iteration_") if hasattr(best, name)) < 20
    assert getattr(best, "n_estimators_", getattr(best, "tree_count_", 0)) < 20


def test_of_two_ways_to_stop_early_the_one_above_wins():
    chain = ["+learner.a={base:lightgbm,params:{early_stopping_round:3}}", "+learner.b={base:a,early_stopping:0}"]
    assert (learner_of("a", chain[0]).limits.early_stopping, learner_of("b", *chain).limits.early_stopping) == (3, None)


def test_catboost_keeps_its_last_trees_if_it_is_told_to():
    best, every = (
        fitted("catboost", early_stopping=3, params={"learning_rate": 0.9, "use_best_model": use})
        for use in (True, False)
    )
    assert every.estimator.tree_count_ == best.estimator.tree_count_ + 3


@pytest.mark.parametrize("key", ["data_sample_strategy", "boosting"])
def test_lightgbm_samples_by_gradient(key):
    params = {"n_estimators": 20, "learning_rate": 0.3, "colsample_bytree": 1.0, "random_state": 1, key: "goss"}
    library = LGBMRegressor(num_leaves=24, min_child_samples=10, verbose=-1, **params).fit(ROWS.X, ROWS.y)
    ours = fitted("lightgbm", params=params, early_stopping=0, preprocess="ordinal")
    assert_allclose(ours.predict(ROWS.X)[:, 0, 0], library.predict(ROWS.X))


def by_year():
    year = np.random.default_rng(0).integers(2018, 2024, 300)
    return Rows(
        pd.DataFrame({"x": ROWS.X["a"].repeat(2).to_numpy(), "year": year.astype(float)}),
        10.0 * (year % 2),
        Regression(),
    )


@pytest.mark.parametrize("named", [["year"], [1], "1", "name:year"], ids=str)
def test_lightgbm_takes_numbers_as_categories_if_it_is_told_to(named):
    rows, stump = by_year(), {"n_estimators": 1, "num_leaves": 2, "learning_rate": 1.0, "colsample_bytree": 1.0}
    model = fitted("lightgbm", rows, params=stump | {"categorical_feature": named, "cat_l2": 0}, early_stopping=0)
    assert_allclose(model.predict(rows.X.astype({"year": int}))[:, 0, 0], rows.y, atol=0.1)


def test_a_lightgbm_estimator_keeps_its_categories():
    rows, params = by_year(), {"n_estimators": 2, "num_leaves": 2, "min_data_per_group": 1, "verbose": -1}
    library = LGBMRegressor(**params).fit(rows.X, rows.y, categorical_feature=["year"])
    ours = member(LGBMRegressor(categorical_feature=["year"], **params), rows.X, rows.y)
    assert_allclose(ours.predict(rows.X), library.predict(rows.X))


def test_catboost_takes_its_categories_by_name():
    rows = made_up(messy=True)
    X = rows.X.assign(town=rows.X["town"].fillna("none"), floor=np.arange(150) % 3)
    own = CatBoostRegressor(5, cat_features=["town", "floor"], random_seed=1, verbose=False, allow_writing_files=False)
    ours, piped = (member(each, X, rows.y).predict(X) for each in (own, Pipeline([("model", own)])))
    assert_allclose([ours, piped], [own.fit(X, rows.y).predict(X)] * 2)
    named = fitted("catboost", Rows(X, rows.y, Regression()), params={"iterations": 5, "cat_features": ["floor"]})
    assert named.estimator.get_cat_feature_indices() == [4, 6]
    assert np.isfinite(named.predict(X)).all()


@pytest.mark.parametrize("sets", [[[0, 1], [2, 3]], [["a", "b"], ["c", "d"]]], ids=str)
def test_xgboost_takes_lists_of_features_that_may_interact(sets):
    params = {"n_estimators": 5, "learning_rate": 0.3, "max_depth": 4, "max_bin": 64}
    y = ROWS.X["a"] * ROWS.X["c"]
    library = XGBRegressor(interaction_constraints="[[0,1],[2,3]]", n_jobs=1, **params).fit(ROWS.X, y).predict(ROWS.X)
    named = {"base": "xgboost", "params": params | {"interaction_constraints": sets}}
    for each in (named, XGBRegressor(interaction_constraints=sets, n_jobs=1, **params)):
        assert_allclose(member(each, y=y).predict(ROWS.X), library, rtol=1e-5)


def test_catboost_is_tuned_on_three_classes_over_a_parameter_that_it_was_not_given():
    rows = made_up(3)
    y, own = rows.task.values(rows.y), CatBoostClassifier(5, random_seed=0, verbose=False, allow_writing_files=False)
    tuned = TunedEstimator(own, {"max_depth": [2]}, trials=1, cv=2).fit(rows.X, y)
    assert_array_equal(
        tuned.predict(rows.X), own.set_params(depth=2).fit(rows.X, y).predict(rows.X)[:, 0], strict=False
    )


def test_a_catboost_regressor_serves_among_classifiers():
    rows = made_up(2)
    y = rows.task.values(rows.y)
    assert (
        StackClassifier([("it", CatBoostRegressor(8, thread_count=1))], **ONCE).fit(rows.X, y).score(rows.X, y) > 0.85
    )
