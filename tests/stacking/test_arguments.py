"""A mistake in an estimator's arguments gets its reason, before any fit."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from stacklab import StackClassifier, StacklabError, StackRegressor
from tests.stacking.doubles import Spy, labels, numbered, numbers, with_text_and_gaps

SPY = ("spy", Spy())
STEPS = [["model", {"_target_": "sklearn.linear_model.Ridge"}]]
PIPELINE = {"regression": {"_target_": "sklearn.pipeline.Pipeline", "steps": STEPS}}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"estimators": [SPY, "rigde"]}, "Unknown learner 'rigde'. Did you mean 'ridge'"),
        ({"estimators": [SPY, "naive_bayes"]}, "is for classification only"),
        ({"estimators": [SPY, SPY]}, "'spy' is listed twice"),
        ({"estimators": [SPY, Ridge()]}, r"list of learner names or \(name, estimator\) pairs"),
        ({"estimators": "ridge"}, "must be a list"),
        ({"estimators": []}, "at least one member"),
        ({"estimators": [("spy", "drop")]}, "at least one member"),
        ({"estimators": [SPY, ("a", Ridge)]}, r"'a' is a class. Pass an instance, as in Ridge\(\)"),
        ({"estimators": [SPY, ("a", StandardScaler())]}, "'a' is no estimator"),
        ({"estimators": [SPY, ("a", LogisticRegression())]}, "not for regression"),
        ({"estimators": [SPY, ("a__b", Ridge())]}, "cannot be called 'a__b'"),
        ({"estimators": [SPY, ("cv", Ridge())]}, "cannot be called 'cv'"),
        ({"estimators": [SPY, ("a", {"base": "knn", "params": {"n_neighbours": 3}})]}, "Did you mean 'n_neighbors'"),
        ({"estimators": [SPY, ("a", PIPELINE | {"params": {"model__alpah": 1}})]}, "Did you mean 'model__alpha'"),
        ({"layers": ["ridge"]}, r"layers\[0\] must be a list"),
        ({"layers": [["ridge"]], "cv": "holdout"}, "no out-of-fold rows to fit the extra layers on"),
        ({"final_estimator": "nlss"}, "Unknown meta-learner 'nlss'"),
        ({"final_estimator": "logistic"}, "does not serve regression"),
        ({"final_estimator": {"base": "ols", "intercpt": True}}, "Did you mean .*intercept"),
        ({"final_estimator": LogisticRegression()}, "not for regression"),
        ({"final_estimator": "greedy", "passthrough": True}, "passthrough makes no sense"),
        ({"metric": "accuracy"}, "is for classification"),
        ({"keep": "all"}, "needs tuning=shared"),
        ({"tuning": "shared", "cv": "in_sample"}, "in_sample has none"),
        ({"tuning": "nest"}, "tuning=nest is not valid"),
        ({"trials": 0}, "trials=0 is not valid"),
        ({"test_predictions": "mean"}, "'refit' or 'fold_average'"),
        ({"cv": 1}, "too few folds"),
        ({"cv": "lou"}, "Did you mean 'loo'"),
        ({"cv": "loo", "repeats": 2}, "repeats is for shuffled folds"),
        ({"cv": []}, "gives no folds"),
        ({"cv": [0, 1, 2] * 4}, "gives no folds"),
        ({"cv": 2.5}, "gives no folds"),
        ({"cv": [([0, 1], [99])]}, "positions among the 12 rows"),
        ({"cv": [([], [1])]}, "no rows to fit on"),
    ],
)
def test_a_bad_argument_is_refused(fits, arguments, message):
    with pytest.raises(StacklabError, match=message):
        StackRegressor(**{"estimators": [SPY]} | arguments).fit(*numbered(12))
    assert not fits


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sample_weight": [1, 1, -1, 1]}, "must not be negative"),
        ({"sample_weight": [1, 1, np.nan, 1]}, "sample_weight contains NaN"),
        ({"groups": ["a", "b", None, "b"]}, "groups has gaps"),
        ({"groups": [1, 2, 3]}, "inconsistent numbers of samples"),
        ({"time": ["9/1/2020", "10/1/2020", "11/1/2020", "12/1/2020"]}, "time is text"),
        ({"time": [1, 2, 3, 4]}, "would train on the future"),
    ],
)
def test_bad_rows_are_refused(fits, given, message):
    with pytest.raises(ValueError, match=message):
        StackRegressor([SPY], cv="loo").fit(*numbered(4), **given)
    assert not fits


def test_a_missing_label_is_refused():
    X, y = labels()
    with pytest.raises(StacklabError, match="no label"):
        StackClassifier(["mean"]).fit(X, [None, *y[1:]])


def test_a_member_that_cannot_take_gaps_is_not_quietly_left_out():
    X, y = numbers()
    X[0, 0] = np.nan
    with pytest.raises(StacklabError, match=r"'own' cannot take this X.* contains NaN"):
        StackRegressor(["linear", ("own", Ridge())]).fit(X, y)


def test_columns_in_another_order_are_refused():
    X, y = numbers()
    table = with_text_and_gaps(X)
    with pytest.raises(ValueError, match="same order"):
        StackRegressor(["linear"]).fit(table, y).predict(table.iloc[:, ::-1])


def test_the_default_meta_learner_for_classes_can_take_passthrough():
    stack = StackClassifier(["mean"], passthrough=True, random_state=0).fit(*labels())
    assert stack.score(*labels(seed=1)) > 0.7


def test_a_definition_can_search_a_step_of_a_pipeline():
    member = PIPELINE | {"space": {"model__alpha": {"choices": [1e9]}}}
    stack = StackRegressor([("flat", member)], cv=2, trials=1).fit(*numbers())
    assert stack.members_["params"][0] == {"model__alpha": 1e9}
    assert np.ptp(stack.predict_members(numbers()[0])["flat"]) < 1e-5
