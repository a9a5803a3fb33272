"""One study, over an estimator whose loss is known."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from stacklab.core.rows import Rows
from stacklab.learners.factory import Copy
from stacklab.learners.learner import Learner
from stacklab.learners.space import Dimension
from stacklab.tuning.study import Study
from tests.learners.tables import made_up, problem

ROWS = Rows(np.zeros((30, 1)), np.full(30, 3.0))


class Guess(BaseEstimator):
    """Its RMSE on ROWS is its distance from 3."""

    fits = 0

    def __init__(self, value=0.0):
        self.value = value

    def fit(self, X, y):
        Guess.fits += 1
        if self.value < 0:
            raise ValueError(f"{self.value} is negative.")
        return self

    def predict(self, X):
        return np.full(len(X), self.value)


def study_of(dimension, budget, start=(), prune=True):
    learner = Learner("guess", Copy(Guess()), {"value": dimension}, start=[{"value": value} for value in start])
    study = Study(problem(learner, ROWS), prune=prune)
    study.run(budget)
    return study


def values(study):
    return [trial.configuration.params["value"] for trial in study.trials]


def test_it_spends_its_budget_inside_the_space_and_closes_in_on_the_best():
    study = study_of(Dimension(low=0.0, high=10.0), 30)
    assert [trial.number for trial in study.trials] == list(range(30))
    assert 0 <= min(values(study)) <= max(values(study)) <= 10
    assert study.best.configuration.params["value"] == pytest.approx(3, abs=0.15)


def test_starting_points_come_first_unless_they_lie_outside_the_space():
    assert values(study_of(Dimension(low=0.0, high=10.0), 5, start=[7.0, 99.0, 1.0]))[:2] == [7.0, 1.0]


@pytest.mark.parametrize(("prune", "state", "fits"), [(True, "pruned", 4 * 3 + 1), (False, "complete", 5 * 3)])
def test_a_trial_behind_the_median_is_given_up(prune, state, fits):
    before = Guess.fits
    *_, poor, good = study_of(Dimension(low=0.0, high=10.0), 5, start=[4.0, 5.0, 6.0, 9.0, 4.5], prune=prune).trials
    assert (poor.state, good.state, Guess.fits - before) == (state, "complete", fits)


@pytest.mark.parametrize(
    ("first", "margin", "prune", "chosen"),
    [(3.3, 3.0, True, 3.3), (3.3, 0.0, True, 3.0), (3.3, 3.0, False, 3.0), (6.0, 3.0, True, 3.0)],
)
def test_a_margin_keeps_the_first_start_unless_a_later_trial_is_clearly_better(first, margin, prune, chosen):
    noise = np.random.default_rng(0).normal(size=36)
    rows = Rows(np.zeros((36, 1)), 3 + noise - noise.mean())
    start = [{"value": first}, {"value": 3.0}]
    learner = Learner("guess", Copy(Guess()), {"value": Dimension(low=0.0, high=10.0)}, start=start, margin=margin)
    study = Study(problem(learner, rows, k=2), prune=prune)
    study.run(2)
    assert study.best.configuration.params["value"] == chosen


def test_a_repeated_trial_is_not_fitted_again():
    before = Guess.fits
    study = study_of(Dimension(choices=[1.0, 2.0]), 10, start=[1.0, 2.0])
    assert (len(study.trials), Guess.fits - before) == (10, 2 * 3)


def test_it_goes_on_after_a_trial_raises():
    study = study_of(Dimension(low=-5.0, high=5.0), 4, start=[-1.0, 3.0])
    assert (study.records()[0]["state"], study.records()[0]["value"], study.best.number) == ("failed", None, 1)


def test_if_every_trial_raises_the_first_cause_is_given():
    with pytest.raises(ValueError, match=r"-2\.0 is negative"):
        _ = study_of(Dimension(low=-5.0, high=-1.0), 3, start=[-2.0]).best


def test_a_trials_value_is_the_metric_over_all_its_held_out_rows():
    rows = made_up()
    learner = Learner("ridge", Copy(Ridge()), {"alpha": Dimension(choices=[5.0, 5000.0])})
    study = Study(problem(replace(learner, start=[{"alpha": 5000.0}, {"alpha": 5.0}]), rows, metric="r2"))
    study.run(2)
    predicted = cross_val_predict(Ridge(5.0), rows.X, rows.y, cv=study.problem.folds)
    assert study.best.number == 1
    assert study.records()[1]["value"] == pytest.approx(1 - np.mean((predicted - rows.y) ** 2) / rows.y.var())
