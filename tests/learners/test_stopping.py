"""A fit that stops early on a fold must not flatter its predictions for that fold."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stacklab.core.rows import Rows
from stacklab.learners.learner import Configuration
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.regression.task import Regression
from tests.learners.tables import shipped

ROUNDS = 25
LEARNERS = {
    "lightgbm": {"params": {"n_estimators": ROUNDS, "learning_rate": 0.3, "min_child_samples": 3}},
    "xgboost": {"params": {"n_estimators": ROUNDS, "learning_rate": 0.3}},
    "catboost": {"params": {"iterations": ROUNDS, "learning_rate": 0.3, "depth": 2}},
    "periodic_mlp": {"params": {"width": 16}},
}
LABELS = np.array(["a", "b", "c"])
TASKS = [
    Regression(),
    Classification(LABELS[:2]),
    Classification(LABELS[:2]).with_positive("a"),
    Classification(LABELS),
]


def table(task):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 3)))
    signal = X[0].to_numpy() + rng.normal(0, 0.5, len(X))
    y = signal if task.labels is None else np.digitize(signal, [-0.4, 0.4][: task.width - 1])
    rows = Rows(X, y, task, groups=np.arange(len(X)) // 2)
    return rows.take(np.arange(120)), rows.take(np.arange(120, 150))


def fit(name, rows, held, **keys):
    learner = shipped(name, rows.task, **{**LEARNERS[name], "early_stopping": ROUNDS, **keys})
    prepared = learner.prepare(rows)
    return learner.fit(prepared, Configuration(), 0, held.with_features(prepared.encoder.transform(held.X)))


def held_out(model, held):
    return model.unflattered(model.predict(held.X))[:, 0]


@pytest.mark.parametrize("task", TASKS, ids=str)
@pytest.mark.parametrize("name", LEARNERS)
def test_the_targets_of_a_group_have_no_say_in_its_own_predictions(name, task):
    rows, held = table(task)
    changed = held.y.copy()
    changed[:2] = changed[:2] + 3 if task.labels is None else (changed[:2] + 1) % task.width
    model = fit(name, rows, held)
    before, after = held_out(model, held), held_out(fit(name, rows, replace(held, y=changed)), held)
    assert_allclose(before[:2], after[:2], atol=1e-9)
    assert not np.allclose(before[2:], after[2:])
    assert np.corrcoef(before[:, 0], model.predict(held.X)[:, 0, 0])[0, 1] > 0.9


@pytest.mark.parametrize("name", LEARNERS)
def test_recording_the_stages_leaves_the_model_as_it_is(name, monkeypatch):
    rows, held = table(Regression())
    recorded = fit(name, rows, held)
    monkeypatch.setattr("stacklab.learners.stopping.MOST_ROWS", 0)
    plain = fit(name, rows, held)
    assert plain.fair is None
    assert recorded.settled == plain.settled
    assert_allclose(recorded.predict(rows.X), plain.predict(rows.X))


def test_a_row_of_weight_0_keeps_the_models_own_prediction():
    rows, held = table(Regression())
    model = fit("lightgbm", rows, replace(held, weight=np.r_[0.0, np.ones(len(held) - 1)]))
    is_same = held_out(model, held) == model.predict(held.X)[:, 0]
    assert np.flatnonzero(is_same).tolist() == [0]
