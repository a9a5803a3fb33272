"""What every shipped learner must do, on each task that it serves."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stacklab.core.errors import StacklabError
from stacklab.core.folds import kfold
from stacklab.core.rows import SharedFeatures
from stacklab.learners.catalog import look_up
from stacklab.stacking.members import assemble, plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import compute
from stacklab.tuning.search import Tuning
from tests.learners.tables import CATALOG, QUICKER, made_up, shipped

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

TASKS = {1: "regression", 2: "classification", 3: "classification"}
DEFINITIONS = {name: look_up(name, CATALOG, "learner") for name in CATALOG}
SERVED = [(name, width) for name, keys in DEFINITIONS.items() for width, task in TASKS.items() if task in keys]
LARGE = [(name, width) for name, width in SERVED if "large" in DEFINITIONS[name]]


def layer_of(learner, rows, test, tuning):
    spec = StackSpec([[learner]], tuning, rows.task.metrics[0], keep_models=True, sized_for=len(rows))
    features, (train, new) = (
        SharedFeatures(pd.concat([rows.X, test.X])),
        np.split(np.arange(len(rows) + len(test)), [len(rows)]),
    )
    data = SplitData(features, train, new, rows.with_features(None), kfold(rows, 2, 0), seed=0)
    return assemble([(unit, compute(unit)) for unit in plan_units([learner], data, spec)], spec)


def squared_error(rows, predictions):
    """Of the best member, as a share of the mean's."""
    errors = ((predictions - rows.targets[:, None]) ** 2).sum(axis=2).mean(axis=0)
    return errors.min() / rows.targets.var(axis=0).sum()


def quick(name, width):
    rounds = {"space": {"n_estimators": {"low": 10, "high": 30}}} if name == "xgboost" else {}
    return shipped(name, TASKS[width], params=QUICKER.get(name, {}), **rounds)


# Every kind of target and of tuning is here, but not every pair. test_properties.py has more pairs.
TUNINGS = {1: ["nested", "none"], 2: ["nested"], 3: ["shared"]}
CASES = [(name, width, kind) for name, width in SERVED for kind in TUNINGS[width]]


@pytest.mark.parametrize(("name", "width", "kind"), CASES)
def test_it_learns_from_a_table_with_gaps_text_and_weights(name, width, kind):
    learner = quick(name, width)
    rows, test = (
        made_up(width, messy=True, weighted=learner.estimator.takes_weights),
        made_up(width, seed=1, messy=True),
    )
    test.X.loc[0, "town"] = "never seen"
    layer = layer_of(learner, rows, test, Tuning(kind, trials=2, inner_folds=2))

    assert layer.oof.shape == layer.test.shape == (150, len(layer.members), width)
    assert_allclose(layer.fitted.predict(test.X), layer.test)
    assert_allclose(layer.fitted.predict(test.X[5:6]), layer.test[5:6], rtol=1e-4, atol=1e-6)
    for seen, predictions in ((rows, layer.oof), (test, layer.test)):
        assert squared_error(seen, predictions) < (1.1 if name == "mean" else 0.85)
        if width > 1:
            assert predictions.min() >= 0
            assert_allclose(predictions.sum(axis=2), 1)


@pytest.mark.parametrize(("name", "width"), [pair for pair in SERVED if pair[1] < 3])
def test_a_rows_own_target_never_reaches_its_out_of_fold_prediction(name, width):
    learner, rows = quick(name, width), made_up(width, n=60, messy=True)
    spec = StackSpec([[learner]], Tuning("nested", trials=2, inner_folds=2), rows.task.metrics[0])
    folds = kfold(rows, 2, 0)
    changed = rows.y.copy()
    changed[folds[0][1]] = changed[folds[0][1]][::-1]
    first, second = (
        compute(plan_units([learner], SplitData.of_all(replace(rows, y=y), folds, seed=0), spec)[0])
        for y in (rows.y, changed)
    )
    assert first.failure is None
    assert_array_equal(first.held, second.held)


@pytest.mark.parametrize(("name", "width"), LARGE)
def test_the_approximation_for_many_rows_is_about_as_good(name, width):
    task = TASKS[width]
    exact, approximate = shipped(name, task), shipped(name, task, large={"above_rows": 200, task: {"landmarks": 80}})
    rows, test, tuning = made_up(width, n=300), made_up(width, n=500, seed=1), Tuning("shared", trials=2)
    theirs, ours = (layer_of(learner, rows, test, tuning) for learner in (exact, approximate))
    assert len(ours.fitted.fits[0][0][0].estimator.rows_) == 80
    assert squared_error(test, ours.test) < squared_error(test, theirs.test) + 0.05


@pytest.mark.parametrize(("name", "task"), [("naive_bayes", "regression"), ("subset", "classification")])
def test_a_task_that_it_does_not_serve_is_refused(name, task):
    with pytest.raises(StacklabError, match=f"learner.{name} is for .* only, and this is {task}"):
        shipped(name, task)


def test_every_learner_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "learners.md").read_text("utf-8")
    assert [name for name in CATALOG if f"`{name}`" not in page] == []
