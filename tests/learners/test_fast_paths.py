"""Each fast path against the plain one, which fits the estimator itself."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from sklearn.base import clone

from stacklab.learners.evaluation import Evaluator
from stacklab.learners.learner import Configuration
from stacklab.tuning.fast_paths import evaluator_for
from tests.learners.tables import made_up, problem, shipped


def both_paths(name, rows, exact=True, metric=None, **changes):
    study = problem(shipped(name, rows.task, **changes), rows, exact, metric)
    fast = evaluator_for(study)
    assert type(fast) is not Evaluator
    return fast, Evaluator(study)


def outcome(evaluator, params):
    return list(evaluator.evaluate(params))[-1]


def losses(evaluator, trials):
    return np.array([evaluator.loss(outcome(evaluator, params)) for params in trials])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("alpha", [1e-4, 1.0, 1e3])
def test_ridge_is_equal(alpha, weighted):
    fast, plain = both_paths("ridge", made_up(messy=True, weighted=weighted))
    assert_allclose(outcome(fast, {"alpha": alpha}).held, outcome(plain, {"alpha": alpha}).held, rtol=1e-7)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_neighbours_are_equal(width):
    fast, plain = both_paths("knn", made_up(width, messy=True))
    for k, weights in product([1, 7, 50], ["uniform", "distance"]):
        params = {"n_neighbors": k, "weights": weights}
        assert_allclose(outcome(fast, params).held, outcome(plain, params).held, atol=1e-9)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_the_svm_is_equal_to_the_solvers_tolerance(width, weighted):
    fast, plain = both_paths("svm", made_up(width, messy=True, weighted=weighted))
    params = {"C": 3.0, "gamma": 0.1}
    assert_allclose(outcome(fast, params).held, outcome(plain, params).held, rtol=1e-3, atol=5e-3)


def test_rough_svm_trials_have_nearly_the_plain_losses():
    fast, plain = both_paths("svm", made_up(n=300), exact=False)
    trials = [{"C": C, "gamma": gamma} for C in (0.1, 3.0, 300.0) for gamma in (0.003, 0.05, 1.0)]
    assert_allclose(losses(fast, trials), losses(plain, trials), rtol=0.1)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_boosting_is_equal_at_the_rounds_that_it_settles_on(width, weighted):
    fast, plain = both_paths("xgboost", made_up(width, messy=True, weighted=weighted))
    settled = outcome(fast, {"learning_rate": 0.1, "max_depth": 3, "subsample": 0.8, "colsample_bynode": 0.6})
    assert 20 <= settled.params["n_estimators"] < 500
    assert_allclose(settled.held, outcome(plain, settled.params).held, rtol=1e-5, atol=1e-6)


def test_boosting_stops_near_the_best_number_of_rounds():
    fast, plain = both_paths("xgboost", made_up(n=300))
    params = {"learning_rate": 0.1, "max_depth": 3}
    best = losses(plain, [params | {"n_estimators": rounds} for rounds in (20, 40, 80, 160, 320)]).min()
    assert losses(fast, [params])[0] < 1.02 * best


@pytest.mark.parametrize(
    ("rates", "rounds"), [((0.02, 0.3), (20, 500)), ((0.01, 0.05), (5, 30)), ((0.4, 0.9), (90, 99))]
)
def test_rough_boosting_trials_settle_inside_the_space(rates, rounds):
    bounds = {"learning_rate": rates, "n_estimators": rounds}
    space = {name: {"low": low, "high": high} for name, (low, high) in bounds.items()}
    fast, _ = both_paths("xgboost", made_up(), exact=False, space=space)
    settled = fast.to_fit(outcome(fast, {"max_depth": 3}).params)
    assert all(low <= settled[name] <= high for name, (low, high) in bounds.items())


@pytest.mark.parametrize(("name", "width", "metric"), [("random_forest", 1, "rmse"), ("extra_trees", 2, "brier")])
def test_small_forests_rank_trials_as_whole_ones_do(name, width, metric):
    """Not by log loss, where one row that a whole forest happens to rule out decides its rank."""
    fast, plain = both_paths(name, made_up(width, n=300), exact=False, metric=metric, params={"n_estimators": 40})
    trials = [{"max_features": share, "min_samples_leaf": leaf} for share in (0.25, 1.0) for leaf in (2, 10, 30)]
    estimated, real = losses(fast, trials), losses(plain, trials)
    assert spearmanr(estimated, real).statistic > 0.75
    assert real[estimated.argmin()] < 1.1 * real.min()


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("ridge", {"positive": True}),
        ("knn", {"p": 1}),
        ("svm", {"kernel": "poly"}),
        ("xgboost", {"objective": "reg:absoluteerror"}),
        ("xgboost", {"n_estimators": 30}),
        ("random_forest", {"bootstrap": False}),
    ],
)
def test_a_parameter_that_a_fast_path_does_not_know_turns_it_off(name, params):
    assert type(evaluator_for(problem(shipped(name, params=params), made_up(), exact=False))) is Evaluator


def test_predictions_that_are_kept_never_come_from_a_small_forest():
    assert type(evaluator_for(problem(shipped("random_forest"), made_up(), exact=True))) is Evaluator


@pytest.mark.parametrize(
    ("changes", "is_fast"),
    [
        ({"fast_path": "ridge"}, True),
        ({"fast_path": False}, False),
        ({"fast_path": None}, False),
        ({"preprocess": "sparse"}, False),
        ({"adapter": "stacklab.Adapter"}, False),
    ],
    ids=str,
)
def test_a_definition_turns_it_on_or_off(changes, is_fast):
    assert (type(evaluator_for(problem(shipped("ridge", **changes), made_up()))) is not Evaluator) == is_fast


@pytest.mark.parametrize(("rounds", "rate"), [(20, 0.02), (80, 0.0632), (240, 0.12)])
def test_boosting_buys_extra_progress_only_while_its_rate_stays_low(rounds, rate):
    fast, _ = both_paths("xgboost", made_up(), exact=False)
    settled = fast.to_fit({"n_estimators": rounds, "learning_rate": 0.25})
    assert settled == {"n_estimators": 500, "learning_rate": pytest.approx(rate, abs=1e-4)}


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("name", ["random_forest", "extra_trees"])
@pytest.mark.parametrize("params", [{}, {"max_features": 0.5, "min_samples_leaf": 3, "bootstrap": True}])
def test_a_forest_is_the_one_that_scikit_learn_grows(name, width, params):
    rows = made_up(width)
    learner = shipped(name, rows.task, params={"n_estimators": 7, **params})
    prepared = learner.prepare(rows)
    ours = learner.fit(prepared, Configuration(), seed=3).estimator
    X, new = prepared.rows.X, np.random.default_rng(1).normal(size=(50, 4))
    theirs = clone(ours).fit(X, prepared.target.encode(rows.y, ours))
    assert len(ours.estimators_) == ours.n_estimators == 7
    assert_array_equal(ours.estimators_samples_, theirs.estimators_samples_)
    assert_array_equal(*(getattr(forest, "predict_proba", forest.predict)(new) for forest in (ours, theirs)))
