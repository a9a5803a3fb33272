"""Survival's metrics and members, against scikit-survival and against true risks."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.metrics import brier_score, concordance_index_censored, cumulative_dynamic_auc
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

from stacklab.learners.catalog import look_up
from stacklab.learners.definition import build_learner
from stacklab.learners.estimators import Cox, KaplanMeier
from stacklab.learners.estimators.survival.follow_up import FollowUp
from stacklab.learners.learner import Configuration
from stacklab.stacking.meta_learners.base import Matrix
from stacklab.stats.risks import net_benefit
from stacklab.storage.models import from_written, to_written
from stacklab.tasks.survival import figures
from stacklab.tasks.survival.meta_learners import RiskPool, RiskSimplex
from tests.learners.tables import CATALOG, QUICKER
from tests.tasks.cohorts import cohort, rows_of, true_risks

HORIZONS = [0.3, 0.8]


def tied(seed):
    """Times and risks have one decimal, so events tie with each other, with censorings and with the horizons."""
    frame, rng = cohort(120, seed), np.random.default_rng(seed)
    frame["time"] = frame["time"].round(1)
    risks = np.sort((true_risks(frame, HORIZONS) + rng.normal(0, 0.1, (120, 2))).clip(0.1, 0.9).round(1))
    return frame, risks, rng.integers(0, 4, 120)


def repeated(frame, times):
    """As scikit-survival needs them: a row for each unit of weight, and censorings just after their tied events."""
    frame = frame.loc[frame.index.repeat(times)]
    return Surv.from_arrays(frame["status"], frame["time"] + 1e-6 * (1 - frame["status"]))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("weighted", [False, True])
def test_every_metric_is_scikit_survivals_with_ties_and_weights(seed, weighted):
    frame, risks, counts = tied(seed)
    counts = counts if weighted else np.ones(len(frame), dtype=int)
    rows = rows_of(frame, HORIZONS, 0.37 * counts if weighted else None)
    y, many = repeated(frame, counts), risks.repeat(counts, axis=0)
    times, survival = kaplan_meier_estimator(y["event"], y["time"])
    expected = {
        "brier": brier_score(y, y, 1 - many, HORIZONS)[1].mean(),
        "roc_auc": cumulative_dynamic_auc(y, y, many, HORIZONS)[0].mean(),
        "c_index": concordance_index_censored(y["event"], y["time"], many.mean(axis=1), tied_tol=0)[0],
        "observed_over_expected": (1 - survival[times <= HORIZONS[-1]][-1]) / many[:, -1].mean(),
    }
    for metric in (*rows.task.metrics, rows.task.optional_metrics[1]):
        assert metric.score(rows, np.array([risks, risks])) == pytest.approx([expected[metric.name]] * 2, abs=1e-10)


@pytest.mark.parametrize("weighted", [False, True])
def test_the_calibration_slope_is_that_of_cox_up_to_the_last_horizon(weighted):
    frame, risks, counts = tied(0)
    if weighted:  # Efron's rule would take a row's repeats for ties, so Breslow's on untied times is the reference.
        frame["time"] += np.arange(len(frame)) * 1e-4
    counts = counts if weighted else np.ones(len(frame), dtype=int)
    ended = frame.assign(status=frame["status"] * (frame["time"] <= 0.8), time=frame["time"].clip(upper=0.8))
    theirs = CoxPHSurvivalAnalysis(ties="breslow" if weighted else "efron")
    theirs.fit(np.log(-np.log(1 - risks[:, -1:])).repeat(counts, axis=0), repeated(ended, counts))
    rows = rows_of(frame, HORIZONS, counts.astype(float))
    assert rows.task.optional_metrics[0].score(rows, risks) == pytest.approx(theirs.coef_[0], abs=1e-5)


def test_scores_are_undefined_where_no_row_reaches_the_horizon_or_has_an_event():
    frame = cohort(30).assign(time=np.linspace(0.01, 0.5, 30), status=0)
    rows = rows_of(frame, HORIZONS)
    for metric in (*rows.task.metrics, *rows.task.optional_metrics):
        assert np.isnan(metric.score(rows, true_risks(frame, HORIZONS))), metric.name


def test_a_row_that_is_censored_at_once_stays_censored():
    y = FollowUp(np.zeros(2), np.array([True, False]), None).signed
    assert FollowUp.of(y).event.tolist() == [True, False]


@pytest.mark.parametrize("alpha", [0.0, 20.0])
def test_cox_is_scikit_survivals_with_efrons_ties_and_breslows_baseline(alpha):
    frame, _, _ = tied(1)
    X, y = np.c_[100 * frame["a"] + 5000, frame["b"] == "v"], Surv.from_arrays(frame["status"], frame["time"])
    ours = Cox(alpha, HORIZONS).fit(X, y)
    theirs = CoxPHSurvivalAnalysis(alpha, ties="efron", tol=1e-13).fit(X - X.mean(axis=0), y)
    assert_allclose(ours.coef_, theirs.coef_, rtol=1e-5)
    curves = theirs.predict_survival_function(X - X.mean(axis=0))
    assert_allclose(ours.predict(X), [1 - curve(HORIZONS) for curve in curves], atol=1e-6)


def test_kaplan_meier_and_its_interval_follow_greenwood():
    frame, risks, _ = tied(2)
    y = Surv.from_arrays(frame["status"], frame["time"])
    times, survival, limits = kaplan_meier_estimator(y["event"], y["time"], conf_type="log-log")
    at = np.searchsorted(times, HORIZONS, "right") - 1
    assert_allclose(KaplanMeier(HORIZONS).fit(risks, y).predict(risks[:1]), [1 - survival[at]])
    [point] = figures.calibration(figures.Tested(FollowUp.of(y), 0 * risks), HORIZONS[-1], 1.0).itertuples()
    assert_allclose([point.high, point.low], 1 - limits[:, at[-1]], atol=0.01)
    assert point.observed == pytest.approx(1 - survival[at[-1]])


def test_treating_all_has_the_net_benefit_that_kaplan_meier_implies():
    frame, risks, counts = tied(3)
    rows = rows_of(frame, HORIZONS, counts.astype(float))
    risk, thresholds = FollowUp.of(rows.y, rows.weight).risk(np.array(HORIZONS))[-1], np.array([0.0, 0.05])
    benefit = net_benefit(rows.targets[:, -1], risks[:, -1], rows.weight * rows.target_weights[:, -1], thresholds)
    assert_allclose(benefit, risk - (1 - risk) * thresholds / (1 - thresholds))


def test_simplex_has_the_least_brier_score_and_pool_lies_between_it_and_equal_shares():
    frame, risks, counts = tied(4)
    rows = rows_of(frame, HORIZONS, counts.astype(float))
    Z, brier = np.stack([risks, risks**2, np.full_like(risks, 0.5)], axis=1), rows.task.metric()
    matrix = Matrix(Z, rows, list("abc"), list("abc"), [], brier, 0)
    sums_to_1 = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(
        lambda weights: brier.score(rows, np.einsum("nmw,m->nw", Z, weights)),
        np.full(3, 1 / 3),
        bounds=[(0, 1)] * 3,
        constraints=sums_to_1,
        tol=1e-14,
    )
    assert_allclose(RiskSimplex().fit(matrix).coefficients, best.x, atol=1e-4)
    assert_allclose(RiskPool(shrinkage=0).fit(matrix).coefficients, best.x, atol=1e-4)
    assert_allclose(RiskPool(shrinkage=1e9).fit(matrix).coefficients, 1 / 3, atol=1e-4)


def fitted(definition, rows):
    learner = build_learner("it", definition, rows.task)
    return learner.fit(learner.prepare(rows), Configuration(), 0)


SERVING = [name for name in CATALOG if {"survival", "classification"} & look_up(name, CATALOG, "learner").keys()]
ROUGH = {"knn", "tree", "svm", "kernel_ridge", "mlp"}
"""Without tuning, these estimate a hazard poorly."""


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", SERVING)
def test_every_member_learns_rising_risks_from_weighted_rows_with_gaps_and_text(name):
    frame, new = cohort(300), cohort(100, seed=1)
    frame.loc[:5, "a"] = np.nan
    rows = rows_of(frame, HORIZONS, np.random.default_rng(0).integers(0, 3, len(frame)).astype(float))
    definition = look_up(name, CATALOG, "learner")
    fewer = {key: value for key, value in QUICKER.get(name, {}).items() if key == "n_estimators"}
    model = fitted(definition | {"params": fewer}, rows)
    risks, truth = model.predict(new[["a", "b"]])[:, 0], true_risks(new, HORIZONS)
    assert (np.diff(risks, prepend=0, append=1) >= 0).all()
    # Naive Bayes takes the columns of the intervals for independent evidence.
    assert abs(risks.mean() - truth.mean()) < (0.2 if name == "naive_bayes" else 0.1)
    if name not in ("mean", "naive_bayes"):
        assert np.abs(risks - truth).mean() < (0.95 if name in ROUGH else 0.7) * np.abs(truth - truth.mean(0)).mean()
    assert_allclose(from_written(to_written(model)).predict(new[["a", "b"]][3:4])[:, 0], risks[3:4], rtol=1e-4)


@pytest.mark.parametrize("name", ["cox", "xgboost", "mean", "linear"])
def test_a_weight_counts_as_repeats_of_its_row(name):
    frame, counts = cohort(150), np.random.default_rng(0).integers(1, 4, 150)
    definition = look_up(name, CATALOG, "learner") | {"unit_free": False}
    definition |= {"params": {"max_bin": 256, "n_estimators": 20}} if name == "xgboost" else {}
    weighted = fitted(definition, rows_of(frame, HORIZONS, counts.astype(float))).predict(frame[["a", "b"]])
    as_repeats = fitted(definition, rows_of(frame.loc[frame.index.repeat(counts)], HORIZONS)).predict(frame[["a", "b"]])
    unweighted = fitted(definition, rows_of(frame, HORIZONS)).predict(frame[["a", "b"]])
    assert np.abs(weighted - as_repeats).mean() < 0.6 * np.abs(unweighted - as_repeats).mean()


@pytest.mark.parametrize("target", ["linear_model.CoxPHSurvivalAnalysis", "svm.FastSurvivalSVM"])
def test_an_estimator_of_scikit_survival_is_a_member_even_if_it_only_ranks(target):
    frame = cohort(400)
    rows = rows_of(frame.assign(time=frame["time"] + 0.01), HORIZONS)
    risks = fitted({"survival": {"_target_": f"sksurv.{target}"}}, rows).predict(rows.X)
    plain = fitted(look_up("cox", CATALOG, "learner") | {"params": {"alpha": 0}}, rows).predict(rows.X)
    assert np.abs(risks - plain).mean() < (0.02 if "SVM" in target else 0.001)


@pytest.mark.parametrize("name", ["cox", "lightgbm"])
def test_fitting_rows_without_an_event_give_no_risk(name):
    rows = rows_of(cohort(40), HORIZONS)
    assert not fitted(look_up(name, CATALOG, "learner"), replace(rows, y=-np.abs(rows.y))).predict(rows.X).any()
