"""What must make no difference to any shipped learner."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stacklab.core.folds import kfold
from stacklab.core.rows import Rows, SharedFeatures
from stacklab.learners.catalog import look_up
from stacklab.learners.learner import Configuration
from stacklab.learners.names import library_of, main_names
from stacklab.stacking.members import plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import compute
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.quantile.task import Quantiles
from stacklab.tuning.search import Tuning
from tests.learners.tables import CATALOG, made_up, shipped

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TINY = {
    **{name: {"n_estimators": 3} for name in ("random_forest", "extra_trees", "lightgbm")},
    "catboost": {"iterations": 3, "border_count": 16},
    "mlp": {"steps": 20, "width": 16},
    "gaussian_process": {"max_iter": 3},
}
TASKS = ("regression", "classification", "quantile")
SERVED = [(name, task) for name in CATALOG for task in TASKS if task in look_up(name, CATALOG, "learner")]
CLASSIFIERS = [name for name, task in SERVED if task == "classification"]
NEW = made_up(n=20, seed=1, messy=True).X


def rows_for(task, n=60):
    rows = made_up(2 if task == "classification" else 1, n=n, messy=True, weighted=True)
    return replace(rows, task=Quantiles(np.array([0.2, 0.8]))) if task == "quantile" else rows


def tiny(name, task, **params):
    rounds = {"space": {"n_estimators": {"low": 3, "high": 8}}} if name == "xgboost" else {}
    own = {"n_estimators": 5} if (name, task.name) == ("xgboost", "quantile") else TINY.get(name, {})
    return shipped(name, task, params=own | params, **rounds)


def first_unit(learner, rows, folds, kind="nested"):
    """Its predictions of the held-out rows and of new ones, and its trials."""
    spec = StackSpec([[learner]], Tuning(kind, trials=2, inner_folds=2), rows.task.metrics[0], "fold_average")
    train, new = np.split(np.arange(len(rows) + len(NEW)), [len(rows)])
    data = SplitData(SharedFeatures(pd.concat([rows.X, NEW])), train, new, rows.with_features(None), folds, seed=0)
    result = compute(plan_units([learner], data, spec)[0])
    assert result.failure is None
    return result


def with_junk(rows, folds, count=20):
    """Wild rows of weight 0 come first, and each fold gets its share of them."""
    junk = made_up(n=count, seed=2, messy=True).X.assign(a=lambda X: 50 * X["a"] + 99, town="Junk")
    y = np.zeros(count, dtype=int) if isinstance(rows.task, Classification) else np.full(count, 1e9)
    more = Rows(pd.concat([junk, rows.X]), np.r_[y, rows.y], rows.task, np.r_[np.zeros(count), rows.weight])
    shares = [np.arange(count) % len(folds) == number for number in range(len(folds))]
    return more, [
        (np.r_[np.flatnonzero(~own), fit + count], np.r_[np.flatnonzero(own), held + count])
        for own, (fit, held) in zip(shares, folds, strict=True)
    ]


@pytest.mark.parametrize(("name", "task"), SERVED)
def test_a_row_of_weight_0_changes_nothing_but_its_folds(name, task):
    rows = rows_for(task)
    learner, folds = tiny(name, rows.task), kfold(rows, 2, 0)
    for kind in ("nested", "shared") if learner.space and task != "quantile" else ("nested",):
        without, among = first_unit(learner, rows, folds, kind), first_unit(learner, *with_junk(rows, folds), kind)
        # The networks compute in single precision, and round differently in a batch of another size.
        assert_allclose(among.test, without.test, rtol=1e-6, atol=np.finfo(np.float32).eps)
        assert [trial["value"] for trial in among.trials] == pytest.approx([trial["value"] for trial in without.trials])


@pytest.mark.parametrize(("name", "task"), SERVED)
def test_unequal_weights_reach_it(name, task):
    rows = rows_for(task)
    params = {"xgboost": {"n_estimators": 5}, "extra_trees": {"min_samples_leaf": 5}}  # A leaf of one row has no mean.
    learner, upper = tiny(name, rows.task, **params.get(name, {})), rows.y > rows.y.mean()

    def mean_prediction(weight):
        model = learner.fit(learner.prepare(replace(rows, weight=weight)), Configuration(), 0)
        return model.predict(NEW)[..., -1].mean()

    assert mean_prediction(np.where(upper, 9.0, 1.0)) > mean_prediction(np.where(upper, 1.0, 9.0))


def swapped(rows):
    """The same rows, whose positive class `y` is now called `a`, and so sorts first."""
    return replace(rows, y=1 - rows.y, task=Classification(np.array(["a", "x"])).with_positive("a"))


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_which_class_sorts_first_changes_no_probability_of_the_positive_one(name):
    rows = rows_for("classification")
    learner, folds = tiny(name, rows.task), kfold(rows, 2, 0)
    last, first = (first_unit(learner, each, folds) for each in (rows, swapped(rows)))
    assert_allclose(first.held[..., 0], last.held[..., 1], atol=1e-7)
    assert_allclose(first.test[..., 0], last.test[..., 1], atol=1e-7)


@pytest.mark.parametrize(
    ("name", "if_last", "if_first"),
    [
        *((name, {"scale_pos_weight": 9.0}, {"scale_pos_weight": 9.0}) for name in ("xgboost", "lightgbm", "catboost")),
        ("lightgbm", {"monotone_constraints": {"a": 1}}, {"monotone_constraints": {"a": 1}}),
        ("lightgbm", {"class_weight": {"y": 9, "x": 1}}, {"class_weight": {"a": 9, "x": 1}}),
        ("random_forest", {"class_weight": {1: 9, 0: 1}}, {"class_weight": {0: 9, 1: 1}}),
        ("spline", {"model__class_weight": {"y": 9}}, {"model__class_weight": {"a": 9}}),
        ("catboost", {"class_weights": [1, 9]}, {"class_weights": [9, 1]}),
        ("catboost", {"class_weights": {"x": 1, "y": 9}}, {"class_weights": {"a": 9, "x": 1}}),
        ("naive_bayes", {"priors": [0.1, 0.9]}, {"priors": [0.9, 0.1]}),
    ],
    ids=str,
)
def test_a_parameter_about_a_class_keeps_its_meaning(name, if_last, if_first):
    def proba(rows, params):
        learner = tiny(name, rows.task, **params)
        return learner.fit(learner.prepare(rows), Configuration(), 0).predict(NEW)[:, 0, rows.task.positive_column]

    rows = rows_for("classification", n=120)
    assert_allclose(proba(swapped(rows), if_first), proba(rows, if_last), atol=1e-9)
    assert "monotone_constraints" in if_last or proba(rows, if_last).mean() > proba(rows, {}).mean()


def test_two_classes_that_are_equally_likely_are_decided_against_the_positive_one():
    rows, even = rows_for("classification", n=9), np.full((9, 2), 0.5)
    accuracy = rows.task.metric("accuracy")
    assert accuracy.score(swapped(rows), even) == accuracy.score(rows, even) == pytest.approx(rows.mean(rows.y == 0))
    assert set(swapped(rows).task.answers(even)["prediction"]) == {"x"}


# From each library's documentation, with a value that changes the fit.
NAMES = {
    "xgboost": [
        ("learning_rate eta", 0.9),
        ("gamma min_split_loss", 900.0),
        ("reg_alpha alpha", 50.0),
        ("reg_lambda lambda", 50.0),
        ("n_estimators num_boost_round", 2),
    ],
    "lightgbm": [
        ("num_leaves num_leaf max_leaves max_leaf max_leaf_nodes", 2),
        ("learning_rate shrinkage_rate eta", 0.9),
        ("min_child_samples min_data_in_leaf min_data_per_leaf min_data min_samples_leaf", 2),
        ("colsample_bytree feature_fraction sub_feature", 0.2),
        ("subsample bagging_fraction sub_row bagging", 0.5),
        ("reg_lambda lambda_l2 lambda l2_regularization", 50.0),
        ("n_estimators num_iterations n_iter num_trees num_round nrounds num_boost_round max_iter", 2),
        ("random_state seed random_seed", 5),
        ("objective application loss", "l1"),
        ("monotone_constraints mc monotonic_cst", [-1]),
    ],
    "catboost": [
        ("iterations n_estimators num_boost_round num_trees", 2),
        ("learning_rate eta", 0.9),
        ("depth max_depth", 1),
        ("l2_leaf_reg reg_lambda", 50.0),
        ("border_count max_bin", 2),
        ("rsm colsample_bylevel", 0.2),
        ("random_seed random_state", 5),
        ("loss_function objective", "MAE"),
    ],
}


@pytest.mark.parametrize(("name", "names", "value"), [(name, *each) for name in NAMES for each in NAMES[name]], ids=str)
def test_a_parameter_gives_the_same_predictions_under_each_of_its_names(name, names, value):
    rows, rounds = rows_for("regression"), "iterations" if name == "catboost" else "n_estimators"

    def predictions(params):
        learner = shipped(name, regression={rounds: 5}, early_stopping=0, params=params)
        assert names.split()[0] not in learner.space or not params
        return learner.fit(learner.prepare(rows), Configuration(), 0).predict(NEW)

    main, *others = (predictions({each: value}) for each in names.split())
    assert not np.allclose(main, predictions({}))
    for other in others:
        assert_array_equal(other, main)


def test_every_shipped_learner_whose_library_has_other_names_is_tried():
    libraries = {name: library_of(type(shipped(name, task).sample)) for name, task in SERVED if task != "quantile"}
    assert {name for name, library in libraries.items() if main_names(library)} == NAMES.keys()
