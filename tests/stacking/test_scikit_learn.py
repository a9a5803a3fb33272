"""The stacks are scikit-learn estimators, and agree with scikit-learn's own."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor, StackingClassifier, StackingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeCV
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, StratifiedKFold, cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from stacklab import StackClassifier, StackRegressor
from tests.stacking.doubles import Spy, labels, numbered, numbers, with_text_and_gaps

REGRESSORS = [("ridge", Ridge()), ("tree", DecisionTreeRegressor(max_depth=3, random_state=0))]
CLASSIFIERS = [("linear", LogisticRegression()), ("tree", DecisionTreeClassifier(max_depth=3, random_state=0))]


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Every member got a weight of zero")  # Some fit noise.
@parametrize_with_checks(
    [
        StackRegressor(REGRESSORS, cv=2),
        StackRegressor(["linear", "mean"], LinearRegression(), cv=2),
        StackClassifier([CLASSIFIERS[0], ("bayes", GaussianNB())], {"base": "greedy", "steps": 10}, cv=2),
        StackClassifier(CLASSIFIERS[1:], LogisticRegression(), cv=2),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("passthrough", [False, True])
@pytest.mark.parametrize("final", [RidgeCV(), RandomForestRegressor(5, random_state=0)])
def test_the_regressor_matches_stacking_regressor(final, passthrough, weighted):
    (X, y), (new, _) = numbers(), numbers(seed=1)
    given = {"sample_weight": np.random.default_rng(0).uniform(0.2, 3, len(y))} if weighted else {}
    ours, theirs = (
        kind([*REGRESSORS, ("svm", SVR())], final, cv=KFold(4, shuffle=True, random_state=0), passthrough=passthrough)
        for kind in (StackRegressor, StackingRegressor)
    )
    assert_allclose(ours.fit(X, y, **given).predict(new), theirs.fit(X, y, **given).predict(new), rtol=1e-10)
    assert_allclose(ours.predict_members(new), theirs.transform(new)[:, :3], rtol=1e-10)


@pytest.mark.parametrize("passthrough", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_the_classifier_matches_stacking_classifier(classes, passthrough):
    (X, y), (new, _) = labels(classes), labels(classes, seed=1)
    members, cv = [*CLASSIFIERS, ("svm", SVC())], StratifiedKFold(4, shuffle=True, random_state=0)
    ours, theirs = (
        kind(members, LogisticRegression(), cv=cv, passthrough=passthrough).fit(X, y)
        for kind in (StackClassifier, StackingClassifier)
    )
    assert_allclose(ours.predict_proba(new), theirs.predict_proba(new), atol=1e-9)
    assert_array_equal(ours.predict(new), theirs.predict(new))
    assert_allclose(ours.final_estimator_.coef_, theirs.final_estimator_.coef_, atol=1e-9)


def test_a_final_estimator_without_probabilities_gives_the_same_labels():
    X, y = labels()
    ours, theirs = (kind(CLASSIFIERS, SVC(), cv=KFold(3)).fit(X, y) for kind in (StackClassifier, StackingClassifier))
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_the_matrix_is_that_of_cross_val_predict():
    X, y = labels()
    oof = StackClassifier(CLASSIFIERS, cv=KFold(3)).fit(X, y).oof_
    assert list(oof) == ["linear:oak", "tree:oak"]
    for name, member in CLASSIFIERS:
        assert_allclose(oof[f"{name}:oak"], cross_val_predict(member, X, y, cv=KFold(3), method="predict_proba")[:, 1])


def test_dropping_a_member_equals_never_adding_it():
    X, y = numbers()
    dropped = StackRegressor([*REGRESSORS, "knn"], random_state=0).set_params(knn="drop")
    assert_array_equal(dropped.fit(X, y).predict(X), StackRegressor(REGRESSORS, random_state=0).fit(X, y).predict(X))


def test_a_grid_search_reaches_members_and_the_final_estimator():
    X, y = numbers()
    grid = {"ridge__alpha": [0.1, 1e4], "final_estimator__fit_intercept": [False], "tree": [KNeighborsRegressor()]}
    ours, theirs = (
        GridSearchCV(kind(REGRESSORS, Ridge(), cv=KFold(3)), grid, cv=2).fit(X, y)
        for kind in (StackRegressor, StackingRegressor)
    )
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert ours.best_estimator_.get_params()["ridge__alpha"] == 0.1
    assert REGRESSORS[0][1].alpha == 1.0


def test_a_grid_search_takes_names_and_numpy_numbers():
    grid = {"final_estimator": ["ols", "greedy"], "cv": np.arange(2, 4), "trials": np.arange(2, 3)}
    search = GridSearchCV(StackRegressor(["ridge", "mean"]), grid, cv=2, error_score="raise").fit(*numbers())
    assert search.best_score_ > 0.7


@pytest.mark.filterwarnings("ignore:.*Every member got a weight of zero")
def test_metadata_routing_brings_groups_to_the_folds(fits):
    (X, y), groups = numbered(40), np.arange(40) // 4
    with config_context(enable_metadata_routing=True):
        stack = StackRegressor([("spy", Spy())], cv=2).set_fit_request(groups=True)
        cross_validate(stack, X, y, cv=GroupKFold(2), params={"groups": groups}, error_score="raise")
    assert len(fits) == 6
    assert not any(np.isin(groups[fit.predicted], groups[fit.rows]).any() for fit in fits)


def test_a_stack_of_learners_survives_clone_and_pickle():
    X, y = labels(3)
    table = with_text_and_gaps(X)
    stack = StackClassifier(["ridge", "svm"], "mlr", cv=2, trials=2, passthrough=True, random_state=0).fit(table, y)
    assert_array_equal(pickle.loads(pickle.dumps(stack)).predict_proba(table), stack.predict_proba(table))
    assert_array_equal(clone(stack).fit(table, y).predict_proba(table), stack.predict_proba(table))


def test_a_stack_can_be_a_step_and_a_member():
    X, y = numbers()
    inner = make_pipeline(StandardScaler(), StackRegressor(REGRESSORS, cv=2))
    members = [("ours", inner), ("theirs", StackingRegressor(REGRESSORS, cv=2))]
    stack = StackRegressor(members, cv=2, random_state=0).fit(X, y, np.arange(1, 61), groups=np.arange(60) // 2)
    assert list(stack.oof_) == ["ours", "theirs"]
    assert stack.score(*numbers(seed=1)) > 0.7


def test_sparse_features_give_what_dense_ones_do():
    X, y = numbers()
    stack = StackRegressor([REGRESSORS[1], "linear"], passthrough=True, random_state=0)
    dense = stack.fit(X, y).predict(X)
    assert_allclose(stack.fit(sparse.coo_array(X), y).predict(sparse.csc_matrix(X)), dense)


def test_members_may_read_documents():
    documents, y = ["red wine", "red rose", "cold beer", "dark beer"] * 5, [1, 1, 0, 0] * 5
    stack = StackClassifier([("words", make_pipeline(CountVectorizer(), MultinomialNB()))], random_state=0)
    assert stack.fit(documents, y).predict(["beer", "red"]).tolist() == [0, 1]


def test_the_estimators_load_neither_hydra_nor_mlflow():
    program = """
import sys, numpy, stacklab
X = numpy.random.default_rng(0).normal(size=(20, 2))
stacklab.StackRegressor(["ridge"], cv=2, trials=2).fit(X, X[:, 0])
stacklab.StackClassifier, stacklab.TunedEstimator
print(sorted({"hydra", "mlflow", "sklearn"} & set(sys.modules)))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("['sklearn']\n", "")


def test_cv_none_means_five_folds():
    X = np.random.default_rng(0).normal(size=(40, 3))
    stacks = [StackRegressor(["linear"], cv=cv, random_state=0).fit(X, X[:, 0] ** 2) for cv in (None, 5)]
    np.testing.assert_array_equal(stacks[0].oof_, stacks[1].oof_)
