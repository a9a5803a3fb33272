"""One study, over an estimator whose loss is known."""

from dataclasses import replace

import numpy as np
import pytest
from optuna.pruners import MedianPruner, NopPruner, ThresholdPruner
from optuna.samplers import GridSampler, NSGAIISampler, QMCSampler, RandomSampler, TPESampler
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict

from stacklab.core.rows import Rows
from stacklab.learners.estimator import Estimator
from stacklab.learners.factory import Call, Copy
from stacklab.learners.learner import Learner
from stacklab.learners.search import Search
from stacklab.learners.space import Dimension
from stacklab.tasks.regression.task import Regression
from stacklab.tuning.search import Tuning
from stacklab.tuning.study import Study
from tests.learners.tables import made_up, problem, shipped

ROWS = Rows(np.zeros((30, 1)), np.full(30, 3.0), Regression())


class Guess(BaseEstimator):
    """Its RMSE on ROWS is its distance from 3."""

    fits = 0

    def __init__(self, value=0.0, idle=5):
        self.value, self.idle = value, idle

    def fit(self, X, y):
        Guess.fits += 1
        if self.value < 0:
            raise ValueError(f"{self.value} is negative.")
        return self

    def predict(self, X):
        return np.full(len(X), self.value)


def finished(problem, budget, **tuning):
    study = Study(problem, Tuning(trials=budget, **tuning))
    study.run()
    return study


def study_of(dimension, budget, start=(), **tuning):
    learner = Learner(
        "guess", Estimator(Copy(Guess())), Search({"value": dimension}, start=[{"value": value} for value in start])
    )
    return finished(problem(learner, ROWS), budget, **tuning)


def values(study):
    return [trial.scored["value"] for trial in study.trials]


def test_it_spends_its_budget_inside_the_space_and_closes_in_on_the_best():
    study = study_of(Dimension(low=0.0, high=10.0), 40)
    assert [trial.number for trial in study.trials] == list(range(40))
    assert 0 <= min(values(study)) <= max(values(study)) <= 10
    assert study.chosen.configuration.params["value"] == pytest.approx(3, abs=0.15)


def test_starting_points_come_first_unless_they_lie_outside_the_space():
    assert values(study_of(Dimension(low=0.0, high=10.0), 5, start=[7.0, 99.0, 1.0]))[:2] == [7.0, 1.0]


@pytest.mark.parametrize(
    ("tuning", "state", "fits"),
    [
        ({"pruner": Call(MedianPruner, {"n_startup_trials": 3})}, "pruned", 4 * 3 + 1),
        ({"pruner": Call(ThresholdPruner, {"upper": 5.5})}, "pruned", 4 * 3 + 1),
        ({"pruner": Call(NopPruner, {})}, "complete", 5 * 3),
        ({"keep": "all"}, "complete", 5 * 3),
    ],
)
def test_the_pruner_says_which_trial_is_given_up(tuning, state, fits):
    before = Guess.fits
    *_, poor, good = study_of(Dimension(low=0.0, high=10.0), 5, start=[4.0, 5.0, 6.0, 9.0, 4.5], **tuning).trials
    assert (poor.state, good.state, Guess.fits - before) == (state, "complete", fits)


def noisy_study(starts, margin, space=None, budget=2, **tuning):
    noise = np.random.default_rng(0).normal(size=36)
    rows = Rows(np.zeros((36, 1)), 3 + noise - noise.mean(), Regression())
    space = {"value": Dimension(low=0.0, high=10.0)} | (space or {})
    learner = Learner(
        "guess", Estimator(Copy(Guess())), Search(space, start=[{"value": value} for value in starts], margin=margin)
    )
    return finished(problem(learner, rows, k=2), budget, pruner=Call(NopPruner, {}), **tuning)


@pytest.mark.parametrize(
    ("first", "margin", "select", "chosen"),
    [(3.3, 3.0, "margin", 0), (3.3, 0.0, "margin", 1), (3.3, 3.0, "best", 1), (6.0, 3.0, "margin", 1)],
)
def test_a_margin_keeps_the_first_start_unless_a_later_trial_is_clearly_better(first, margin, select, chosen):
    study = noisy_study([first, 3.0], margin, select=select)
    assert study.chosen.configuration.params["value"] == [first, 3.0][chosen]
    assert [(trial["state"], trial["chosen"]) for trial in study.records()] == [
        ("complete", n == chosen) for n in (0, 1)
    ]
    assert study.summary() == [{"kept_start": chosen == 0, "edges": None}]


def test_the_way_of_choosing_has_no_say_in_the_search():
    guarded, plain = (noisy_study([3.3], 3.0, budget=15, select=select) for select in ("margin", "best"))
    assert values(guarded) == values(plain)
    assert (guarded.chosen.number, plain.chosen.value) == (0, min(trial.value for trial in plain.trials))


@pytest.mark.parametrize(
    ("space", "first"),
    [
        ({"idle": Dimension(low=0, high=9)}, {"value": 3.3, "idle": 5}),
        ({"idle": Dimension(low=7, high=9)}, {"value": 3.3, "idle": 7}),
        ({"value": Dimension(low=0.0, high=3.2)}, {"value": 3.2}),
    ],
)
def test_another_space_leaves_the_margin_in_force_on_the_nearest_start(space, first):
    study = noisy_study([3.3, 3.0], 3.0, space)
    assert study.trials[1].value < study.trials[0].value
    assert study.chosen.configuration.params == first


@pytest.mark.parametrize(
    "sampler",
    [Call(RandomSampler, {}), Call(QMCSampler, {}), Call(NSGAIISampler, {"population_size": 4}), Call(TPESampler, {})],
    ids=lambda call: call.target.__name__,
)
@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_any_sampler_is_seeded(sampler):
    first, second = (values(study_of(Dimension(low=0.0, high=10.0), 6, sampler=sampler)) for _ in range(2))
    assert first == second
    assert len(set(first)) > 3


def test_a_grid_ends_the_study_when_it_is_done():
    grid = Call(GridSampler, {"search_space": {"value": [1.0, 2.5, 7.0]}})
    study = study_of(Dimension(choices=[1.0, 2.5, 7.0]), 20, sampler=grid)
    assert (sorted(values(study)), study.chosen.configuration.params) == ([1.0, 2.5, 7.0], {"value": 2.5})


def test_a_float_range_keeps_to_its_step():
    drawn = values(study_of(Dimension(low=0, high=1, step=0.1), 12, start=[0.3]))
    assert drawn[0] == pytest.approx(0.3)
    assert np.multiply(drawn, 10) == pytest.approx(np.round(np.multiply(drawn, 10)))


@pytest.mark.parametrize(
    ("keys", "value", "edge"),
    [
        ({"low": 2, "high": 8}, 8, "high"),
        ({"low": 2, "high": 8}, 2, "low"),
        ({"low": 2, "high": 8}, 7, None),
        ({"low": 1, "high": 8}, 1, None),
        ({"low": 0.5, "high": 1.0}, 1.0, None),
        ({"low": 1e-3, "high": 1.0, "log": True}, 0.9, "high"),
        ({"low": 1e-3, "high": 1.0, "log": True}, 0.01, None),
    ],
)
def test_an_edge_is_an_end_that_could_be_wider(keys, value, edge):
    assert Dimension(**keys).edge(value) == edge


def test_a_value_is_empty_where_the_metric_is_undefined():
    rows = made_up(3, n=30)
    rows = replace(rows, y=np.minimum(rows.y, 1))  # The third class has no row, and so no ROC curve.
    study = finished(problem(shipped("tree", rows.task), rows, metric="roc_auc"), 4)
    assert [trial["value"] for trial in study.records()] == [None] * 4
    assert sum(trial["chosen"] for trial in study.records()) == 1


def test_a_repeated_trial_is_not_fitted_again():
    before = Guess.fits
    study = study_of(Dimension(choices=[1.0, 2.0]), 10, start=[1.0, 2.0])
    assert (len(study.trials), Guess.fits - before) == (10, 2 * 3)


def test_it_goes_on_after_a_trial_raises():
    study = study_of(Dimension(low=-5.0, high=5.0), 4, start=[-1.0, 3.0])
    assert (study.records()[0]["state"], study.records()[0]["value"], study.chosen.number) == ("failed", None, 1)


def test_if_every_trial_raises_the_first_cause_is_given():
    with pytest.raises(ValueError, match=r"-2\.0 is negative"):
        _ = study_of(Dimension(low=-5.0, high=-1.0), 3, start=[-2.0]).chosen


def test_a_trials_value_is_the_metric_over_all_its_held_out_rows():
    rows = made_up()
    learner = Learner(
        "ridge",
        Estimator(Copy(Ridge())),
        Search({"alpha": Dimension(choices=[5.0, 5000.0])}, [{"alpha": 5000.0}, {"alpha": 5.0}]),
    )
    study = finished(problem(learner, rows, metric="r2"), 2)
    predicted = cross_val_predict(Ridge(5.0), rows.X, rows.y, cv=study.problem.folds)
    assert study.chosen.number == 1
    assert study.records()[1]["value"] == pytest.approx(1 - np.mean((predicted - rows.y) ** 2) / rows.y.var())
