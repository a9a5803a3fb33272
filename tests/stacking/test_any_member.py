"""Whatever scikit-learn's stacks accept as a member gives their predictions. Anything else is named and left out."""

import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import HistGradientBoostingRegressor, StackingClassifier, StackingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier, SGDRegressor
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from stacklab import StackClassifier, StacklabWarning, StackRegressor, TunedEstimator

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(3, 2, size=(90, 3)), RNG.normal(3, 2, size=(40, 3))
Y = X @ [1, 2, 3] + RNG.normal(size=90)
QUICK = {"tuning": "none", "cv": 3, "random_state": 0}


def labels(count, rows=X):
    return np.array(list("abcd"))[np.digitize(rows[:, 0], np.quantile(X[:, 0], np.arange(1, count) / count))]


def both(kinds, members, final, X, y, **options):
    """scikit-learn's stack gets a copy, since it lets a member write on the table."""
    return [kind(members, final, cv=KFold(3), **options).fit(X.copy(), y) for kind in kinds]


@pytest.mark.parametrize(
    "member",
    [
        FrozenEstimator(Ridge().fit(NEW, NEW[:, 0])),
        PLSRegression(2),
        SGDRegressor(warm_start=True, random_state=0),
        GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=2),
        HistGradientBoostingRegressor(max_iter=5, monotonic_cst=[1, 0, -1]),
    ],
    ids=lambda member: type(member).__name__,
)
def test_a_regressor_gives_scikit_learns_predictions(member):
    theirs, ours = both((StackingRegressor, StackRegressor), [("it", member), ("ridge", Ridge(50))], Ridge(), X, Y)
    assert_allclose(ours.predict(NEW), theirs.predict(NEW))


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "member",
    [
        Ridge(),
        LogisticRegression(class_weight={0: 5, 1: 1}),
        RidgeClassifier(class_weight="balanced"),
        OneVsOneClassifier(LogisticRegression()),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2),
    ],
    ids=lambda member: type(member).__name__,
)
def test_a_member_among_classifiers_gives_scikit_learns_probabilities(member, count):
    count = 2 if isinstance(member, FixedThresholdClassifier) else count
    final = LogisticRegression(tol=1e-10, max_iter=1000)
    theirs, ours = both((StackingClassifier, StackClassifier), [("it", member)], final, X, labels(count))
    assert_allclose(ours.predict_proba(NEW), theirs.predict_proba(NEW), atol=1e-5)


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("member", [SVC(decision_function_shape="ovo"), LinearRegression()], ids=["ovo", "regressor"])
def test_decision_values_that_are_not_by_class_are_calibrated_rightly(member, count):
    assert StackClassifier([("it", member)], **QUICK).fit(X, labels(count)).score(NEW, labels(count, NEW)) > 0.7


def test_a_frozen_classifier_keeps_the_classes_that_it_knows():
    frozen = FrozenEstimator(LogisticRegression().fit(X, labels(3)))
    order = np.argsort(X[:, 0])  # Each fold's fitting rows lack a class.
    stack = StackClassifier([("old", frozen)], "average", cv=KFold(3)).fit(X[order], labels(3)[order])
    assert_allclose(stack.oof_, frozen.predict_proba(X[order]))


@pytest.mark.parametrize("member", [KernelRidge(kernel="precomputed"), SVR(kernel="precomputed", C=0.01)], ids=str)
def test_a_precomputed_kernel_gives_scikit_learns_predictions(member):
    theirs, ours = both((StackingRegressor, StackRegressor), [("kernel", member)], Ridge(), X @ X.T, Y)
    assert_allclose(ours.predict(NEW @ X.T), theirs.predict(NEW @ X.T))


def test_a_precomputed_kernel_is_tuned_as_its_features_would_be():
    kernel, plain = (
        TunedEstimator(KernelRidge(kernel=k), {"alpha": [1, 99]}, random_state=0) for k in ("precomputed", "linear")
    )
    assert_allclose(kernel.fit(X @ X.T, Y).predict(NEW @ X.T), plain.fit(X, Y).predict(NEW))
    assert kernel.best_score_ == pytest.approx(plain.best_score_)


@pytest.mark.parametrize("tuning", ["none", "shared"])
def test_a_member_that_writes_on_its_input_harms_nobody(tuning):
    def predictions(copy):
        scaled = make_pipeline(StandardScaler(copy=copy), Ridge())
        members = [("a", TunedEstimator(scaled, {"ridge__alpha": [1, 9]})), ("b", LinearRegression(copy_X=copy))]
        rows, new = X.copy(), NEW.copy()
        predicted = StackRegressor(members, **QUICK | {"tuning": tuning}).fit(rows, Y).predict_members(new)
        assert_array_equal(np.r_[rows, new], np.r_[X, NEW])
        return predicted

    assert_allclose(predictions(False), predictions(True))


def test_the_final_estimators_threshold_decides():
    final, y = FixedThresholdClassifier(LogisticRegression(), threshold=0.1), Y + RNG.normal(0, 6, 90) > 26
    theirs, ours = both((StackingClassifier, StackClassifier), [("it", LogisticRegression())], final, X, y)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.predict(X).sum() > (ours.predict_proba(X)[:, 1] > 0.5).sum()


@pytest.mark.parametrize(
    "entry", ["knn", ("knn", "knn"), ("knn", {"base": "knn", "params": {"weights": "distance"}})], ids=str
)
def test_a_grid_search_reaches_a_named_learners_parameters(entry):
    x, stack = np.linspace(-3, 3, 120)[RNG.permutation(120), None], StackRegressor([entry], "average", **QUICK)
    search = GridSearchCV(stack, {"knn__n_neighbors": [50, 2], "knn__preprocess": ["scaled"]}, cv=2).fit(
        x, np.sin(3 * x[:, 0])
    )
    assert search.best_estimator_.members_["params"][0]["n_neighbors"] == 2
    assert clone(search.best_estimator_).get_params()["knn__n_neighbors"] == 2
    assert stack.estimators == [entry]


class SparseOnly(Ridge):
    def fit(self, X, y):
        assert sparse.issparse(X)
        return super().fit(X, y)


def test_sparse_features_pass_through_as_they_are():
    words, y = sparse.random(60, 300, density=0.05, format="csr", random_state=0), RNG.normal(size=60)
    theirs, ours = both(
        (StackingRegressor, StackRegressor), [("it", Ridge())], SparseOnly(), words, y, passthrough=True
    )
    assert_allclose(ours.predict(words), theirs.predict(words), atol=1e-6)
    layered = StackRegressor([("it", Ridge())], SparseOnly(), layers=[[("up", SparseOnly())]], passthrough=True)
    assert layered.fit(words, y).members_["member"].tolist() == ["it", "layer1_up"]
    from_sparse, from_dense = (
        StackClassifier([("it", LogisticRegression())], {"base": "logistic", "C": 0.1}, passthrough=True, **QUICK)
        .fit(features, y > 0)
        .predict_proba(features)
        for features in (words, words.toarray())
    )
    assert_allclose(from_sparse, from_dense, atol=2e-3)


@pytest.mark.parametrize("preprocess", ["ordinal", "one_hot", "target"])
@pytest.mark.parametrize("directions", [[0, 0, -1], "(0,0,-1)", {"size": -1}], ids=str)
def test_a_constraint_binds_the_column_that_it_names(directions, preprocess):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 99, 90), "D")
    table = pd.DataFrame({"town": RNG.choice(list("abc"), 90), "day": days, "size": X[:, 0]})
    member = {
        "base": "xgboost",
        "preprocess": preprocess,
        "params": {"monotone_constraints": directions, "n_estimators": 30},
    }
    stack = StackRegressor([("it", member)], "average", **QUICK).fit(table, np.abs(X[:, 0] - 3))
    along = stack.predict(table.iloc[[0] * 50].assign(size=np.linspace(-2, 8, 50)))
    assert (np.diff(along) <= 0).all()
    assert along[0] > along[-1]


class Odd(BaseEstimator):
    def __init__(self, fault):
        self.fault = fault

    def fit(self, X, y):
        self.rows_ = len(X)
        return sys.exit(0) if self.fault == "exits" else self

    def predict(self, X):
        shapes = {"short": len(X) - 1, "single": 1, "wavers": (len(X), 1 + (self.rows_ == 90))}
        return np.ones(shapes[self.fault])


class OddRegressor(RegressorMixin, Odd):
    pass


class OddClassifier(ClassifierMixin, Odd):
    def predict_proba(self, X):
        return np.tile({"narrow": [1.0], "wide": [0.2, 0.3, 0.5], "negative": [-1.0, 2.0]}[self.fault], (len(X), 1))


@pytest.mark.parametrize("tuning", ["nested", "shared"])
@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (OddRegressor("short"), "29 predictions for 30 rows"),
        (OddRegressor("single"), "1 predictions for 30 rows"),
        (OddRegressor("exits"), r"sys.exit\(0\)"),
        (OddClassifier("narrow"), "for 2 classes"),
        (OddClassifier("wide"), "for 2 classes"),
        (OddClassifier("negative"), "between 0 and 1"),
    ],
    ids=str,
)
def test_a_member_with_a_faulty_output_is_named_and_left_out(member, cause, tuning):
    kind, y = (StackRegressor, Y) if isinstance(member, OddRegressor) else (StackClassifier, labels(2))
    with pytest.warns(StacklabWarning, match=f"'odd' is left out.*{cause}"):
        stack = kind([("odd", member), "linear"], **QUICK | {"tuning": tuning}).fit(X, y)
    assert stack.members_["member"].tolist() == ["linear"]


@pytest.mark.parametrize("keys", [{}, {"fast_path": None}, {"space": {"n_neighbors": {"choices": [3, 40]}}}], ids=str)
def test_neighbours_never_outnumber_the_rows(keys):
    stack = StackRegressor([("knn", {"base": "knn", **keys})], trials=8, cv=2, random_state=0).fit(X[:16], Y[:16])
    assert "failed" not in set(stack.trials_["state"])
    assert stack.members_["params"][0]["n_neighbors"] <= 16


def test_of_fewer_rows_than_a_fixed_number_all_are_neighbours():
    member = {"base": "knn", "params": {"n_neighbors": 40}}
    stack = StackRegressor([("near", member)], "average", **QUICK).fit(X[:16], Y[:16])
    assert_allclose(stack.predict(NEW), Y[:16].mean())
    assert stack.members_["params"][0]["n_neighbors"] == 16


def test_an_estimators_number_of_neighbours_is_used_as_given():
    with pytest.warns(StacklabWarning, match="'mine' is left out.*n_neighbors"):
        StackRegressor([("mine", KNeighborsRegressor(40)), "linear"], **QUICK).fit(X[:16], Y[:16])


class Contrary(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = LinearRegression().fit(X, y)
        return self

    def predict(self, X):
        return -self.model_.predict(X)


@pytest.mark.parametrize("meta", ["nnls", "super_learner", "lasso"])
def test_weights_that_are_all_zero_get_one_warning(meta):
    with pytest.warns(StacklabWarning, match="weight of zero") as caught:
        StackRegressor([("wrong", Contrary())], meta, **QUICK).fit(X, Y).cv_scores()
    assert len(caught) == 1
