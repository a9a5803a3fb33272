"""Each way to stack, against a plain loop or a closed form."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stacklab import StackClassifier, StacklabError, StacklabWarning, StackRegressor, TunedEstimator
from stacklab.core.paths import PACKAGE
from tests.stacking.doubles import OnlyLabels, Spy, labels, numbered, numbers

REFERENCE = Path(__file__).parents[1] / "reference"
REGRESSORS = [("ridge", Ridge()), ("knn", KNeighborsRegressor(3))]
CLASSIFIERS = [("linear", LogisticRegression()), ("tree", DecisionTreeClassifier(max_depth=2, random_state=0))]
CV = KFold(3, shuffle=True, random_state=0)
ALPHA = {"alpha": {"low": 0.01, "high": 1000.0, "log": True}}


def out_of_fold(members, X, y):
    return np.column_stack([cross_val_predict(member, X, y, cv=CV) for _, member in members])


def refitted(members, X, y, new):
    return np.column_stack([clone(member).fit(X, y).predict(new) for _, member in members])


def test_solaris_first_exercise_gives_what_r_does():
    X = pd.read_csv(PACKAGE / "data/builtin/boston.csv")
    y, train = X.pop("medv"), pd.read_csv(REFERENCE / "solari.splits.csv")["solari"] == "train"
    stack = StackRegressor(["linear", "tree"], "ols", cv="loo", tuning="none", random_state=0).fit(X[train], y[train])
    for ours, file in ((stack.oof_, "exercise1_oof.csv"), (stack.predict_members(X[~train]), "exercise1_test.csv")):
        expected = pd.read_csv(REFERENCE / file, index_col="row")
        pd.testing.assert_frame_equal(ours, expected, check_names=False, rtol=0, atol=1e-6)
    assert stack.weights_.to_dict() == pytest.approx({"linear": 0.5354535028, "tree": 0.4662184982})
    assert stack.intercept_ == 0
    assert root_mean_squared_error(y[~train], stack.predict(X[~train])) == pytest.approx(4.685084401)


def test_fold_average_matches_a_plain_loop():
    (X, y), (new, _) = numbers(), numbers(seed=1)
    averaged = np.mean([refitted(REGRESSORS, X[fit], y[fit], new) for fit, _ in CV.split(X)], axis=0)
    expected = averaged @ nnls(out_of_fold(REGRESSORS, X, y), y)[0]
    assert_allclose(StackRegressor(REGRESSORS, cv=CV, test_predictions="fold_average").fit(X, y).predict(new), expected)


@pytest.mark.parametrize("tuning", ["nested", "shared"])
def test_fold_average_of_probabilities_matches_a_plain_loop(tuning):
    (X, y), (new, _) = labels(3), labels(3, seed=1)
    oof, averaged = np.zeros((len(X), 6)), np.zeros((len(new), 6))
    for fit, held in CV.split(X):
        models = [clone(member).fit(X[fit], y[fit]) for _, member in CLASSIFIERS]
        oof[held] = np.hstack([model.predict_proba(X[held]) for model in models])
        averaged += np.hstack([model.predict_proba(new) for model in models]) / 3
    stack = StackClassifier(CLASSIFIERS, LogisticRegression(), cv=CV, test_predictions="fold_average", tuning=tuning)
    expected = LogisticRegression().fit(oof, y).predict_proba(averaged)
    assert_allclose(stack.fit(X, y).predict_proba(new), expected, atol=1e-9)


def test_repeats_are_averaged_per_row():
    X, y = numbers()
    folds = list(RepeatedKFold(n_splits=3, n_repeats=2, random_state=0).split(X))
    expected = np.mean([cross_val_predict(Ridge(), X, y, cv=repeat) for repeat in (folds[:3], folds[3:])], axis=0)
    assert_allclose(StackRegressor(REGRESSORS, cv=folds).fit(X, y).oof_["ridge"], expected)


def test_repeats_draw_new_folds(fits):
    StackRegressor([("spy", Spy())], cv=3, repeats=2, random_state=0).fit(*numbered(30))
    assert len({tuple(fit.rows) for fit in fits}) == 3 * 2 + 1
    assert_array_equal(np.bincount(np.concatenate([fit.predicted for fit in fits])), 2)


def test_in_sample_warns_and_rewards_the_member_that_overfits():
    with pytest.warns(StacklabWarning, match="overfits most"):
        stack = StackRegressor([*REGRESSORS, ("tree", DecisionTreeRegressor())], cv="in_sample").fit(*numbers())
    assert_allclose(stack.weights_, [0, 0, 1], atol=1e-9)
    with pytest.raises(StacklabError, match="cannot be cross-validated"):
        stack.cv_scores()


def test_holdout_blends_on_rows_that_the_members_did_not_see():
    X, y = numbers()
    stack = StackRegressor(REGRESSORS, cv="holdout", random_state=0).fit(X, y)
    held = np.isin(np.arange(60), stack.oof_.index)
    assert held.sum() == 18
    assert_allclose(stack.oof_, refitted(REGRESSORS, X[~held], y[~held], X[held]))
    assert_allclose(stack.weights_, nnls(stack.oof_, y[held])[0])


@pytest.mark.parametrize("passthrough", [False, True])
def test_a_layer_is_cross_fitted_on_the_one_below(passthrough):
    (X, y), (new, _) = numbers(), numbers(seed=1)
    width = 4 * passthrough
    below = np.hstack([out_of_fold(REGRESSORS, X, y), X[:, :width]])
    below_new = np.hstack([refitted(REGRESSORS, X, y, new), new[:, :width]])
    top = LinearRegression().fit(np.hstack([out_of_fold(REGRESSORS, below, y), X[:, :width]]), y)
    expected = top.predict(np.hstack([refitted(REGRESSORS, below, y, below_new), new[:, :width]]))

    stack = StackRegressor(REGRESSORS, LinearRegression(), cv=CV, layers=[REGRESSORS], passthrough=passthrough)
    assert_allclose(stack.fit(X, y).predict(new), expected)
    assert list(stack.oof_) == ["layer1_ridge", "layer1_knn"]


def test_numbers_in_a_list_with_text_stay_numbers_in_every_layer():
    X, y = numbers()
    table = pd.DataFrame(X).assign(town=["Ely", "Rye"] * 30).rename(columns=str)
    stack = StackRegressor(["linear"], cv=CV, layers=[["linear"]], passthrough=True)
    as_lists = table.to_numpy().tolist()
    assert_allclose(clone(stack).fit(as_lists, y).predict(as_lists), stack.fit(table, y).predict(table))


def test_cv_scores_use_the_folds_that_made_the_matrix():
    X, y = numbers()
    expected = cross_val_predict(LinearRegression(fit_intercept=False), out_of_fold(REGRESSORS, X, y), y, cv=CV)
    scores = StackRegressor(REGRESSORS, "ols", cv=CV).fit(X, y).cv_scores()
    assert scores["rmse"] == pytest.approx(root_mean_squared_error(y, expected))
    assert list(scores.index) == ["rmse", "mse", "mae", "r2"]


def test_cv_scores_chain_forward_in_time():
    X, y = numbers()
    stack = StackRegressor(REGRESSORS, "ols", cv="time").fit(X, y)
    Z, model = stack.oof_.to_numpy(), LinearRegression(fit_intercept=False)
    expected = [model.fit(Z[:start], y[10 : 10 + start]).predict(Z[start : start + 10]) for start in (10, 20, 30, 40)]
    assert stack.cv_scores()["rmse"] == pytest.approx(root_mean_squared_error(y[20:], np.concatenate(expected)))


def test_labels_as_members():
    X, y = labels(3)
    stack = StackClassifier(CLASSIFIERS, "mlr", cv=CV, member_output="label").fit(X, y)
    assert_array_equal(
        stack.oof_.filter(like="linear"), pd.get_dummies(cross_val_predict(LogisticRegression(), X, y, cv=CV))
    )
    assert set(np.unique(stack.predict_members(X))) == {0, 1}


def test_a_member_with_only_labels_votes():
    X, y = labels()
    assert_array_equal(StackClassifier([("rule", OnlyLabels())]).fit(X, y).oof_["rule:oak"], X[:, 0] > 0)


@pytest.mark.parametrize("classes", [2, 3])
def test_decision_values_are_calibrated(classes):
    (X, y), (new, truth) = labels(classes, n=300), labels(classes, n=2000, seed=1)
    stack = StackClassifier([("svm", LinearSVC(C=1e-3))], cv=3, random_state=0).fit(X, y)
    true_model = log_loss(truth, LogisticRegression().fit(X, y).predict_proba(new))
    assert log_loss(truth, stack.predict_proba(new)) < true_model + 0.02


@pytest.mark.parametrize(
    ("members", "data", "kind"),
    [
        (["ridge", "knn", ("own", TunedEstimator(Ridge(), ALPHA, trials=3))], numbers(), StackRegressor),
        (["knn", ("svm", SVC())], labels(), StackClassifier),
    ],
)
def test_under_nested_tuning_no_target_reaches_its_own_row(members, data, kind):
    X, y = data
    changed = y.copy()
    changed[7] = y[y != y[7]][0] if kind is StackClassifier else 1000
    before, after = (kind(members, cv=CV, trials=4, random_state=0).fit(X, target).oof_ for target in (y, changed))
    assert_array_equal(before.loc[7], after.loc[7])
    assert (before != after).any().all()


def test_nested_tuning_runs_a_study_in_each_fold_and_one_for_the_refit():
    stack = StackRegressor(["knn", "linear"], cv=2, trials=3, random_state=0).fit(*numbers())
    assert stack.trials_.groupby(["learner", "fold"]).size().to_dict() == {("knn", f): 3 for f in ("0", "1", "refit")}


def test_without_tuning_a_learner_has_the_parameters_of_its_definition():
    X, y = numbers()
    own = {"regression": {"_target_": "sklearn.neighbors.KNeighborsRegressor"}, "preprocess": "none"}
    members = [("knn", {"base": "knn", "preprocess": "none", "params": {"n_neighbors": 3}}), ("own", own)]
    stack = StackRegressor(members, cv=CV, tuning="none").fit(X, y)
    assert_allclose(stack.oof_, out_of_fold([REGRESSORS[1], ("own", KNeighborsRegressor())], X, y))
    assert stack.trials_.empty


def test_shared_tuning_scores_a_tuned_estimators_trials_on_the_stacking_folds():
    X, y = numbers()
    members = [("ridge", TunedEstimator(Ridge(), ALPHA, trials=4)), "knn"]
    stack = StackRegressor(members, cv=CV, tuning="shared", trials=2, keep="all", random_state=0).fit(X, y)
    assert stack.members_["learner"].value_counts().to_dict() == {"ridge": 4, "knn": 2}
    for member in stack.members_.query("learner == 'ridge'").itertuples():
        assert_allclose(stack.oof_[member.member], cross_val_predict(Ridge(**member.params), X, y, cv=CV))
        assert_allclose(stack.predict_members(X)[member.member], Ridge(**member.params).fit(X, y).predict(X))


def test_shared_tuning_keeps_the_best_trial():
    X, y = numbers()
    member = ("ridge", TunedEstimator(Ridge(), ALPHA, trials=4))
    stack = StackRegressor([member], cv=CV, tuning="shared", random_state=0).fit(X, y)
    best = stack.trials_.query("state == 'complete'")["value"].min()
    assert root_mean_squared_error(y, stack.oof_["ridge"]) == pytest.approx(best)


def test_the_seed_decides_the_result_and_the_processes_do_not():
    X, y = numbers()
    members = ["knn", ("tree", DecisionTreeRegressor(splitter="random"))]
    serial, parallel, reseeded = (
        StackRegressor(members, cv=2, trials=2, **options).fit(X, y).predict(X)
        for options in ({"random_state": 0}, {"random_state": 0, "n_jobs": 2}, {"random_state": 1})
    )
    assert_array_equal(serial, parallel)
    assert not np.allclose(serial, reseeded)


def test_weights_by_class_are_a_table():
    X, y = labels(3)
    stack = StackClassifier(CLASSIFIERS, "logistic", cv=CV).fit(X, y)
    logits = stack.predict_members(X) @ stack.weights_ + stack.intercept_
    assert list(logits) == ["ash", "oak", "yew"]
    assert_allclose(np.exp(logits).div(np.exp(logits).sum(axis=1), axis=0), stack.predict_proba(X))


def test_a_non_linear_meta_learner_leaves_no_weights_behind():
    stack = StackRegressor(REGRESSORS).fit(*numbers())
    assert not hasattr(stack, "final_estimator_")
    stack.set_params(final_estimator=DecisionTreeRegressor()).fit(*numbers())
    assert not hasattr(stack, "weights_")
    assert not hasattr(stack, "intercept_")
