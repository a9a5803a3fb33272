"""Situations that users of other stacking tools have reported."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from xgboost import XGBClassifier

from stacklab import StackClassifier, StacklabError, StacklabWarning, StackRegressor, TunedEstimator
from tests.stacking.doubles import Column, Fragile, Spy, labels, numbered, numbers, with_text_and_gaps

SHIFT = {"shift": {"low": -1.0, "high": 1.0}}
SPIES = [
    ("given", Spy()),
    ("wrapped", TunedEstimator(Spy(), SHIFT, trials=2, cv=2)),
    ("defined", {"regression": {"_target_": "tests.stacking.doubles.Spy"}, "preprocess": "none", "space": SHIFT}),
]


@pytest.mark.parametrize("tuning", ["nested", "shared"])
def test_nothing_trains_on_the_future(fits, tuning):
    (X, y), day = numbered(72), np.random.default_rng(0).permutation(72) // 2
    time = pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D")
    stack = StackRegressor(SPIES, Ridge(), trials=2, tuning=tuning, layers=[SPIES], passthrough=True)
    stack.fit(X, y, time=time)
    predicting = [fit for fit in fits if len(fit.predicted)]
    assert len(predicting) > 20
    assert all(day[fit.rows].max() < day[fit.predicted].min() for fit in predicting)
    assert_array_equal(stack.oof_.index, np.flatnonzero(day >= 12))


@pytest.mark.parametrize("cv", ["time", TimeSeriesSplit(5)])
def test_the_first_block_stays_out_of_the_meta_learner(cv):
    X, y = numbers()
    stack = StackRegressor([("a", Column(0)), ("b", Column(1))], cv=cv).fit(X, y)
    assert_array_equal(stack.oof_.index, np.arange(10, 60))
    assert_allclose(stack.weights_, nnls(X[10:, :2], y[10:])[0])


def test_a_first_block_of_one_time_can_be_tuned():
    stack = StackRegressor(["ridge"], cv=2, trials=2).fit(*numbers(), time=np.repeat([2021, 2022, 2023], 20))
    assert set(stack.trials_["fold"]) == {"0", "1", "refit"}


@pytest.mark.parametrize("cv", [3, "loo", "holdout", GroupKFold(3)])
@pytest.mark.filterwarnings("ignore:.*Every member got a weight of zero")
def test_no_group_crosses_a_fold_or_an_inner_fold(fits, cv):
    (X, y), groups = numbered(48), np.random.default_rng(0).choice(list("abcdefgh"), 48)
    search = GridSearchCV(Spy(), {"shift": [0, 1]}, cv=GroupKFold(2))
    StackRegressor([*SPIES, ("search", search)], cv=cv, trials=2).fit(X, y, groups=groups)
    assert sum(len(fit.predicted) > 0 for fit in fits) > 20
    assert not any(np.isin(groups[fit.predicted], groups[fit.rows]).any() for fit in fits)


def test_members_with_folds_of_their_own_are_not_given_groups_that_they_refuse():
    (X, y), groups = numbers(), np.arange(60) // 3
    assert list(StackRegressor([("lasso", LassoCV(cv=2))], cv=2).fit(X, y, groups=groups).oof_) == ["lasso"]
    member = ("svm", CalibratedClassifierCV(SVC(), cv=2))
    assert list(StackClassifier([member], cv=2).fit(X, y > 5, groups=groups).oof_) == ["svm:True"]


@pytest.mark.filterwarnings("ignore:.*Every member got a weight of zero")
def test_a_list_of_folds_is_used_as_given(fits):
    folds = [([5, 0, 1], [2, 3]), (np.arange(8) > 4, [4, 0])]
    stack = StackRegressor([("spy", Spy())], cv=folds).fit(*numbered(8))
    assert [(fit.rows.tolist(), fit.predicted.tolist()) for fit in fits[:2]] == [
        ([5, 0, 1], [2, 3]),
        ([5, 6, 7], [4, 0]),
    ]
    assert list(stack.oof_.index) == [0, 2, 3, 4]


@pytest.mark.parametrize(
    ("folds", "given", "trap"),
    [
        ([([0, 1, 2], [2, 3])], {}, "predicts rows that it is fitted on"),
        ([([0, 1], [2, 3])], {"groups": [0, 1, 1, 2]}, "has a group on both sides"),
        ([([0, 1], [2, 3])], {"time": [1, 3, 2, 4]}, "is fitted on rows later"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*Every member got a weight of zero")
def test_given_folds_that_leak_get_a_warning(folds, given, trap):
    with pytest.warns(StacklabWarning, match=trap):
        StackRegressor([("spy", Spy())], cv=folds).fit(*numbered(4), **given)


@pytest.mark.parametrize("test_predictions", ["refit", "fold_average"])
@pytest.mark.parametrize("tuning", ["nested", "shared"])
def test_a_rare_class_has_its_column_in_every_fold(tuning, test_predictions):
    X, y = labels(n=40)
    y[0], y[1:3] = "box", "fir"
    members = ["ridge", ("svm", SVC()), ("boosted", XGBClassifier(n_estimators=2, n_jobs=1))]
    stack = StackClassifier(members, cv=3, trials=2, tuning=tuning, test_predictions=test_predictions).fit(X, y)
    assert list(stack.oof_)[:4] == ["ridge:ash", "ridge:box", "ridge:fir", "ridge:oak"]
    assert_allclose(stack.oof_.to_numpy().reshape(40, 3, 4).sum(axis=2), 1)
    assert stack.oof_.loc[0, "ridge:box"] == 0
    assert_allclose(stack.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize("final", ["greedy", "logistic", LogisticRegression()])
def test_a_fold_may_have_one_class_only(final):
    X, y = numbers(20)[0], np.arange(20) == 0
    stack = StackClassifier([("linear", LogisticRegression()), ("svm", SVC())], final, random_state=0).fit(X, y)
    assert stack.oof_.loc[0, "linear:True"] == 0
    assert_allclose(stack.predict_proba(X).sum(axis=1), 1)


def test_text_labels_come_back_and_key_a_class_weight():
    X, y = labels(3)
    member = LogisticRegression(class_weight={"oak": 1, "ash": 1, "yew": 30})
    predicted = StackClassifier([("linear", member)]).fit(X, pd.Series(y)).predict(X)
    assert_array_equal(predicted, member.fit(X, y).predict(X))
    assert (predicted == "yew").mean() > 1.5 * (y == "yew").mean()


@pytest.mark.parametrize("final", ["nnls", "lasso", Ridge()])
def test_passthrough_encodes_text_and_fills_gaps(final):
    X, _ = numbers()
    table = with_text_and_gaps(X)
    y = 10.0 * (table["town"] == "Rye") - table["a"]
    stack = StackRegressor(["mean"], final, passthrough=True, random_state=0).fit(table, y)
    assert stack.score(table, y) > 0.99
    assert {"mean", "c", "town=Rye"} < set(stack.weights_.index)
    assert_array_equal(stack.oof_.index, table.index)


def test_a_category_that_only_new_rows_have_is_predicted():
    X, y = numbers()
    table = with_text_and_gaps(X)
    stack = StackRegressor(["ridge", "tree"], tuning="none", passthrough=True, random_state=0).fit(table, y)
    with pytest.warns(StacklabWarning, match="No category in column 'town'"):
        assert stack.score(table.assign(town="Looe"), y) > 0.7


def test_weights_reach_a_pipelines_last_step_and_the_meta_learner(fits):
    (X, y), weight = numbered(20), np.arange(1.0, 21)
    members = [
        ("pipeline", make_pipeline(FunctionTransformer(), Spy())),
        ("tuned", make_pipeline(FunctionTransformer(), SPIES[1][1])),
        ("voting", VotingRegressor([("spy", Spy())])),
    ]
    StackRegressor(members, make_pipeline(Spy()), cv=2, passthrough=True).fit(X, y, sample_weight=weight)
    assert len(fits) == 3 * (1 + 5 + 1) + 1
    assert all(np.array_equal(fit.weight, weight[fit.rows]) for fit in fits)


@pytest.mark.parametrize(
    "member",
    [KNeighborsRegressor(), TunedEstimator(KNeighborsRegressor(), {"p": [1, 2]}, trials=2)],
)
def test_one_warning_names_a_member_that_takes_no_weights(member):
    with pytest.warns(StacklabWarning, match="'near'.* takes no sample weights") as caught:
        stack = StackRegressor([("near", member), ("ridge", Ridge())], cv=2, tuning="none")
        stack.fit(*numbers(), sample_weight=np.arange(1, 61))
    assert len(caught) == 1
    assert list(stack.oof_) == ["near", "ridge"]


def test_a_wrapper_that_cannot_hand_weights_on_is_fitted_without_them():
    with pytest.warns(StacklabWarning, match="'each' takes no sample weights"):
        stack = StackClassifier([("each", OneVsRestClassifier(LogisticRegression()))], cv=2)
        stack.fit(*labels(3), sample_weight=np.arange(1, 91))
    assert stack.oof_.shape == (90, 3)


def test_a_members_own_warning_comes_once_with_its_name():
    with pytest.warns(ConvergenceWarning, match="'hasty': ") as caught:
        StackClassifier([("hasty", LogisticRegression(max_iter=1))]).fit(*labels())
    assert len(caught) == 1


@pytest.mark.parametrize(("how", "cause"), [("raise", "RuntimeError: row 0 is missing"), ("nan", "predicted NaN")])
def test_a_member_that_fails_in_one_fold_is_named_and_left_out(how, cause):
    X, y = numbered(20)
    with pytest.warns(StacklabWarning, match=f"'fragile' is left out.* fold 0: .*{cause}") as caught:
        stack = StackRegressor([("fragile", Fragile(how)), ("ridge", Ridge())], cv=KFold(4)).fit(X, y + 5)
    assert len(caught) == 1
    assert stack.oof_.shape == (20, 1)
    assert_array_equal(stack.predict(X), StackRegressor([("ridge", Ridge())], cv=KFold(4)).fit(X, y + 5).predict(X))


def test_when_every_member_fails_the_error_gives_the_first_cause():
    with pytest.raises(StacklabError, match="'a' in fold 0: RuntimeError: row 0 is missing"):
        StackRegressor([("a", Fragile()), ("b", Fragile("nan"))], cv=KFold(4)).fit(*numbered(20))


def test_a_member_that_predicts_nan_for_new_rows_is_named():
    stack = StackRegressor([("mean", DummyRegressor()), ("first", Column())]).fit(*numbers())
    with pytest.raises(StacklabError, match="'first' predicted NaN"):
        stack.predict(np.full((1, 4), np.nan))


def test_a_trial_that_raises_does_not_end_the_study():
    member = ("knn", TunedEstimator(KNeighborsRegressor(), {"n_neighbors": [3, 500]}, trials=8))
    stack = StackRegressor([member], cv=2, tuning="shared", random_state=0).fit(*numbers())
    assert set(stack.trials_["state"]) == {"failed", "complete"}
    assert stack.members_["params"][0]["n_neighbors"] == 3


def test_one_member_makes_a_working_stack():
    X, y = numbers()
    stack = StackRegressor([("ridge", Ridge())], "simplex").fit(X, y)
    assert_allclose(stack.predict(X), Ridge().fit(X, y).predict(X))


@pytest.mark.parametrize(("groups", "message"), [(None, "9 folds from 8 rows"), ([0, 1] * 4, "9 folds from 2 groups")])
def test_more_folds_than_rows_or_groups_are_refused_before_any_fit(fits, groups, message):
    with pytest.raises(StacklabError, match=message):
        StackRegressor([("spy", Spy())], cv=9).fit(*numbered(8), groups=groups)
    assert not fits


def test_an_undefined_metric_is_left_empty():
    scores = StackRegressor([("ridge", Ridge())]).fit(numbers()[0], np.full(60, 3.0)).cv_scores()
    assert np.isnan(scores["r2"])
    assert scores["rmse"] == pytest.approx(0)


def test_selecting_among_noise_features_stays_at_chance():
    member, y = make_pipeline(SelectKBest(k=100), LogisticRegression()), np.arange(50) % 2

    def accuracy(member, X):
        return StackClassifier([("select", member)], random_state=0).fit(X, y).cv_scores()["accuracy"]

    tables = np.random.default_rng(0).normal(size=(12, 50, 5000))
    assert np.mean([accuracy(member, X) for X in tables]) == pytest.approx(0.5, abs=0.07)
    assert accuracy(member[1:], member[0].fit_transform(tables[0], y)) > 0.95  # Selecting first leaks.


def test_another_meta_learner_fits_no_member_again(fits):
    X, y = numbers()
    members = [("spy", Spy()), ("ridge", Ridge())]
    first = StackRegressor(members, random_state=0).fit(X, y)
    before = first.predict(X)
    fits.clear()
    second = first.recombine("lasso")
    assert not fits
    assert_array_equal(second.predict(X), StackRegressor(members, "lasso", random_state=0).fit(X, y).predict(X))
    assert first.final_estimator == "nnls"
    assert_array_equal(first.predict(X), before)


def test_decision_values_are_never_recombined_as_probabilities():
    stack = StackClassifier([("svm", SVC())], LogisticRegression()).fit(*labels())
    with pytest.raises(StacklabError, match="fit again"):
        stack.recombine("greedy")
