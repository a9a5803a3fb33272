"""A scorer gets what scikit-learn would give it, and Optuna's samplers and pruners what Optuna would."""

import json

import numpy as np
import optuna
import pytest
from scipy.special import logit
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC

from stacklab import StacklabError, TunedEstimator
from stacklab.core.scorers import metric_from
from stacklab.learners.factory import Call
from stacklab.tuning.search import Tuning, parse_part
from stacklab.tuning.study import Study
from tests.experiment.lab import QUICK, TUNED, evaluate, job, save, score, table, write
from tests.learners.tables import made_up, problem, shipped

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")

ONE_FOLD = [(np.arange(100), np.arange(100, 150))]


def mean_of_positive(y, given, pos_label="x"):
    return np.mean(given[y == pos_label])


def with_any_keyword(y, given, **options):
    return mean_of_positive(y, given, **options)


@pytest.mark.parametrize(
    ("function", "arguments"),
    [(mean_of_positive, {}), (mean_of_positive, {"pos_label": "y"}), (with_any_keyword, {"pos_label": "x"})],
)
@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (LogisticRegression(), "predict_proba"),
        (LogisticRegression(), ("decision_function", "predict_proba")),
        (SVC(), "decision_function"),
    ],
    ids=str,
)
def test_a_scorer_gets_what_scikit_learn_gives_it(estimator, method, function, arguments):
    rows, scorer = made_up(2), metrics.make_scorer(function, response_method=method, **arguments)
    y = rows.task.values(rows.y)
    tuned = TunedEstimator(estimator, {"C": [1.0]}, trials=1, cv=ONE_FOLD, metric=scorer).fit(rows.X, y)
    assert tuned.best_score_ == pytest.approx(cross_val_score(estimator, rows.X, y, cv=ONE_FOLD, scoring=scorer)[0])


def test_the_decision_values_of_probabilities_are_their_log_odds():
    rows, proba = made_up(2), np.linspace(0.05, 0.9, 150)
    metric = metric_from(metrics.make_scorer(metrics.hinge_loss, response_method="decision_function"), rows)
    assert metric.score(rows, np.c_[1 - proba, proba]) == pytest.approx(metrics.hinge_loss(rows.y, logit(proba)))


OWN = """
import numpy as np

def of_churn(y, p, pos_label="churn"):
    return np.mean(p[y == pos_label])

def smape(y, p):
    return np.mean(2 * abs(y - p) / (y + p))

def undone(y, p):
    return np.mean(abs(np.expm1(y) - np.expm1(p)))

def bias(y, p):
    return np.mean(p - y)
"""


def own(name, more="takes:value,higher_is_better:false", function=None):
    write("own_scores.py", OWN)
    return f"+scorer.{name}={{_target_:own_scores.{function or name},{more}}}"


def test_a_runs_scorer_gets_the_probability_of_its_own_positive_class():
    save(table().assign(y=lambda frame: np.where(frame["y"] > 1, "churn", "stay")))
    result = evaluate(*QUICK, own("of_churn", "takes:proba,higher_is_better:true"), "metric=of_churn")
    test = result.predictions["0"].test
    assert score(result, "ridge", "test_of_churn")[0] == pytest.approx(test.query("y == 'churn'")["ridge:churn"].mean())
    assert "'churn' is positive" in result.manifest.metrics["of_churn"].meaning


def test_under_log1p_a_relative_error_is_of_the_target_itself():
    save(table().assign(y=lambda frame: np.exp(4 + frame["y"] / 3)))
    relative = {
        "mean_absolute_percentage_error": metrics.mean_absolute_percentage_error,
        "root_mean_squared_log_error": metrics.root_mean_squared_log_error,
        "mean_gamma_deviance": metrics.mean_gamma_deviance,
        "smape": lambda y, p: np.mean(2 * abs(y - p) / (y + p)),
        "asked": lambda y, p: np.mean(p - y),
    }
    of_the_log = {
        "median_absolute_error": metrics.median_absolute_error,
        "undone": lambda y, p: metrics.mean_absolute_error(np.expm1(y), np.expm1(p)),
        "bias": lambda y, p: np.mean(p - y),
    }
    scorers = [
        *map(own, ("smape", "undone", "bias")),
        own("asked", "takes:value,higher_is_better:null,scale:own", "bias"),
    ]
    overrides = [*QUICK, "data.target_transform=log1p", *scorers, f"extra_metrics=[{','.join(relative | of_the_log)}]"]
    result = evaluate(*overrides)
    logs = result.predictions["0"].test[["y", "ridge"]].to_numpy().T
    for name, function in (relative | of_the_log).items():
        expected = function(*np.expm1(logs) if name in relative else logs)
        assert score(result, "ridge", f"test_{name}")[0] == pytest.approx(expected)
        assert ("own scale" in result.manifest.metrics[name].meaning) == (name in relative)
    ready = job(*overrides, "metric=mean_absolute_percentage_error").experiment
    rows = ready.dataset.rows
    assert ready.metric.loss(rows, np.log1p(1.25 * np.expm1(rows.targets))) == pytest.approx(0.25)


def test_a_scorer_with_no_direction_is_reported_and_ranks_nothing():
    save()
    bias = own("bias", "takes:value,higher_is_better:null")
    rows = evaluate(*QUICK, bias, "extra_metrics=bias").summary.query("metric == 'test_bias'")
    assert (set(rows["mean"].isna()), set(rows["mean_rank"].isna())) == ({False}, {True})
    with pytest.raises(StacklabError, match="bias is only reported"):
        job(*QUICK, bias, "metric=bias")


def sampler(kind, more=""):
    return f"tuning.sampler={{_target_:optuna.samplers.{kind}{more}}}"


@pytest.mark.parametrize(
    "overrides",
    [
        [sampler("GridSampler", ",search_space:{alpha:[1.0,3.0],n_neighbors:[2,3]}")],
        [sampler("GridSampler"), "learner.ridge.space.alpha={choices:[1.0,3.0]}"],
        [sampler("BruteForceSampler"), "learner.ridge.space.alpha={low:1.0,high:3.0,step:2.0,log:false}"],
    ],
    ids=["a grid for all", "a grid of the space", "brute force"],
)
def test_an_exhaustive_sampler_tries_each_combination_once(overrides):
    save()
    shared = ["tuning=shared", "tuning.trials=9", "splits.n=1", "learner.knn.space.n_neighbors={low:2,high:3}"]
    trials = evaluate(*QUICK[:-1], *shared, *overrides).trials
    tried = trials.groupby("learner")["params"].apply(lambda own: sorted(tuple(json.loads(p).values()) for p in own))
    assert tried["ridge"] == [(1.0,), (3.0,)]
    assert tried["knn"] == [(2, "distance"), (2, "uniform"), (3, "distance"), (3, "uniform")]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (sampler("BruteForceSampler"), "learner.ridge.space.alpha choices or a step"),
        (sampler("GridSampler", ",search_space:{n_neighbors:[2]}"), "endless range of alpha"),
        (sampler("GridSampler", ",search_space:{alpha:[1],neighbors:[2]}"), "Did you mean 'n_neighbors'"),
    ],
)
def test_a_sampler_that_cannot_search_a_space_is_refused_before_any_fit(override, message):
    save()
    with pytest.raises(StacklabError, match=message):
        job(*TUNED, override)


def test_a_sampler_inside_another_gets_the_seed():
    inner = {"_target_": "optuna.samplers.RandomSampler"}
    keys = {"_target_": "optuna.samplers.PartialFixedSampler", "fixed_params": {}, "base_sampler": inner}
    tuning = Tuning(trials=3, sampler=parse_part("sampler", keys))
    studies = [Study(problem(shipped("ridge"), made_up()), tuning) for _ in range(2)]
    for study in studies:
        study.run()
    assert [trial.scored for trial in studies[0].trials] == [trial.scored for trial in studies[1].trials]


def test_wilcoxons_pruner_gets_each_folds_own_value(monkeypatch):
    reported, report = {}, optuna.Trial.report
    monkeypatch.setattr(optuna.Trial, "report", lambda *given: (reported.update({given[2]: given[1]}), report(*given)))
    rows, learner = (
        made_up(),
        shipped("ridge", regression={"space": {"alpha": {"choices": [2.0]}}}, preprocess="one_hot"),
    )
    study = Study(problem(learner, rows, k=8), Tuning(trials=1, pruner=Call(optuna.pruners.WilcoxonPruner, {})))
    study.run()
    options = {"cv": study.problem.folds, "scoring": "neg_root_mean_squared_error"}
    expected = -cross_val_score(learner.estimator.build({"alpha": 2.0}), rows.X, rows.y, **options)
    assert list(reported.values()) == pytest.approx(expected)
