import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stacklab.report.numbers import decimals_for_differences, number
from stacklab.report.verdict import verdict
from stacklab.stats.inference import holm
from stacklab.stats.paired import contributions, p_values_of_pairs
from stacklab.stats.pairs import pair_of
from stacklab.stats.scores import cell_of, metric_of_run
from tests.commands import call
from tests.stats.synthetic import full_result, result_with_scores

NOISE = np.array([0.3, -0.1, 0.2, -0.25, 0.05, -0.2])


def corrected_test(values, overlap):
    """Mean, interval and p-value, written straight from Nadeau and Bengio's formula."""
    error = np.sqrt((1 / len(values) + overlap) * np.var(values, ddof=1))
    student = stats.t(len(values) - 1)
    margin = student.ppf(0.975) * error
    p_value = 2 * student.sf(abs(np.mean(values)) / error) if error else 1.0
    return np.mean(values), np.mean(values) - margin, np.mean(values) + margin, p_value


def holm_by_definition(p_values):
    ordered = sorted(p_values)
    return [min(1, max((len(ordered) - i) * q for i, q in enumerate(ordered) if q <= p)) for p in p_values]


@pytest.mark.usefixtures("blank_reports")
def test_a_real_runs_intervals_and_p_values_follow_from_its_scores_file():
    call("tuning=none", "splits.n=5", "learners=[ridge,knn,tree]", "meta=[nnls,ols]", "n_jobs=1", "output=out")
    scores = pd.read_csv("out/scores.csv").pivot(index="split", columns=["metric", "method"], values="value")
    summary, comparisons = pd.read_csv("out/summary.csv"), pd.read_csv("out/comparisons.csv")
    overlap = 152 / 354

    assert len(summary) == 7 * 8
    for row in summary.itertuples():
        values = scores[row.metric, row.method]
        assert (row.mean, row.ci_low, row.ci_high) == pytest.approx(corrected_test(values, overlap)[:3])
        assert (row.sd, row.n_splits) == pytest.approx((values.std(), 5))
        ranks = scores[row.metric].round(10).rank(axis="columns", ascending=not row.metric.endswith("r2"))
        assert row.mean_rank == pytest.approx(ranks[row.method].mean())

    assert len(comparisons) == 2 * 5 * 4
    for row in comparisons.itertuples():
        differences = scores[row.metric, row.method] - scores[row.metric, row.baseline]
        assert (row.mean_diff, row.ci_low, row.ci_high, row.p_value) == pytest.approx(
            corrected_test(differences, overlap)
        )
        gains = differences if row.metric == "test_r2" else -differences
        assert (row.wins, row.ties, row.losses) == ((gains > 0).sum(), (gains == 0).sum(), (gains < 0).sum())
    for _, family in comparisons.groupby("metric"):
        assert list(family["p_holm"]) == pytest.approx(holm_by_definition(list(family["p_value"])))


def test_independent_splits_get_the_plain_paired_t_test():
    stack, best = 3 + NOISE, 3.2 + NOISE[::-1]
    found = verdict(result_with_scores({"stack_nnls": stack, "select_best": best}, independent_splits=True)).difference
    expected = stats.ttest_rel(stack, best)
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(expected.confidence_interval()))
    assert found.p_value == pytest.approx(expected.pvalue)


def test_a_learner_that_failed_is_compared_on_the_splits_that_it_covers():
    result = result_with_scores({"stack_nnls": [1, 2, 3, 4], "knn": [2, None, 5, np.nan], "select_best": [1, 2, 3, 5]})
    row = result.comparisons.set_index("baseline").loc["knn"]
    assert tuple(row[["mean_diff", "ci_low", "ci_high", "p_value"]]) == pytest.approx(corrected_test([-1, -2], 30 / 70))
    assert tuple(result.summary.set_index("method").loc["knn", ["mean", "n_splits"]]) == (3.5, 2)


def test_rounding_error_is_a_tie_with_a_p_value_of_one():
    found = verdict(result_with_scores({"stack_nnls": (3 + NOISE) * (1 - 1e-15), "select_best": 3 + NOISE}))
    assert (found.outcome, found.difference.p_value, found.difference.ties) == ("not shown", 1, 6)


@pytest.mark.parametrize(
    ("metric", "shift", "outcome", "wins"),
    [
        ("rmse", -1, "better", 6),
        ("rmse", 1, "worse", 0),
        ("r2", 1, "better", 6),
        ("r2", -1, "worse", 0),
        ("rmse", 0, "not shown", 3),
    ],
)
def test_the_verdict_follows_the_metrics_direction(metric, shift, outcome, wins):
    found = verdict(result_with_scores({"stack_nnls": 3 + shift + NOISE, "select_best": [3] * 6}, metric=metric))
    assert found.outcome == outcome
    assert found.startswith("No clear gain" if outcome == "not shown" else f"The stack is {outcome}")
    size = "33.3%" if metric == "rmse" else "1.00"
    assert outcome == "not shown" or f"{size} {outcome} than the best single model's" in found
    assert found.difference.wins == wins


@pytest.mark.parametrize(
    ("stack", "reason"), [([1.0], "one split gives no interval"), ([np.nan], "No split gives both")]
)
def test_too_few_splits_show_nothing(stack, reason):
    found = verdict(result_with_scores({"stack_nnls": stack, "select_best": [9.0]}))
    assert found.outcome == "not shown"
    assert reason in found.sentence
    assert np.isnan([found.difference.ci_low, found.difference.p_value]).all()


def test_holm_leaves_out_a_test_that_could_not_be_made():
    np.testing.assert_allclose(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_what_a_learner_adds_is_the_paired_change_without_it():
    result = full_result(["ridge", "knn", "svm"], failing=[("knn", "1")])
    whole = result.scores.query("method == 'stack_nnls' and metric == 'test_rmse'").set_index("split")["value"]
    changes = contributions(result)
    for learner, without in result.contributions.query("metric == 'test_rmse'").groupby("learner"):
        found, differences = changes[learner], (whole - without.set_index("split")["value"]).dropna()
        assert (found.mean_diff, found.ci_low, found.ci_high, found.p_value) == pytest.approx(
            corrected_test(differences, 60 / 140)
        )
    assert list(changes) == sorted(changes, key=lambda learner: changes[learner].mean_diff)
    assert changes["knn"].n_splits == 3


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.012345, "0.0123"), (123456.7, "123457"), (3e-9, "3.00e-09"), (4e12, "4.00e+12"), (np.nan, "–")],
)
def test_a_number_keeps_its_digits_on_any_scale(value, text):
    assert number(value) == text


def test_a_difference_near_zero_takes_its_decimals_from_its_interval():
    assert decimals_for_differences([(0.00001, -0.31, 0.31)]) == 3
    assert decimals_for_differences([(0.002, np.nan, np.nan)]) == 5


def test_all_pairs_at_once_are_tested_as_each_is_alone():
    rng, cells = np.random.default_rng(0), []
    for place in range(12):
        scores = [None if rng.random() < 0.3 else 3 + rng.normal() / 9 + place / 20 for _ in range(1 + place % 7)]
        values = {"stack_nnls": [3.0, *scores], "ridge": [3.0, *scores] if place % 2 else [3.1, *scores]}
        run = result_with_scores(values, independent_splits=place % 3 == 0)
        cells += [cell_of(run, method, metric_of_run(run)) for method in values]
    metric = metric_of_run(run)
    found = p_values_of_pairs(cells, metric)
    for first, second in itertools.combinations(range(len(cells)), 2):
        alone = pair_of("houses", metric, "a", cells[first], "b", cells[second]).difference.p_value
        assert found[first, second] == pytest.approx(alone, nan_ok=True)
    assert np.isnan(found[np.tril_indices(len(cells))]).all()
    assert (found < 0.05).any()
