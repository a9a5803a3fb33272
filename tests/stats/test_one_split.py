"""The verdict from one split's test rows. `pytest -s` prints its false-alarm rates.

The target is x1 + x2 + noise. One model predicts x1 and the other x2, so by symmetry neither is better.
"""

import numpy as np
import pytest
from scipy import signal, stats

from stacklab.core.rows import Rows
from stacklab.core.task_folders import shipped_tasks, task_named
from stacklab.report.verdict import verdict
from stacklab.stats.by_rows import RowTests
from stacklab.tasks.regression.task import Regression
from tests.experiment.lab import QUICK, evaluate, save, table

ROWS = 360
METRICS = {metric.name: metric for task in reversed(shipped_tasks()) for metric in task.metrics}


def independent(rng):
    return rng.normal(size=(3, ROWS)), {}


def grouped(rng):
    groups = rng.integers(40, size=ROWS)
    return rng.normal(size=(3, 40))[:, groups] + rng.normal(size=(3, ROWS)) / 2, {"groups": groups}


def autocorrelated(rng):
    return signal.lfilter([0.6], [1, -0.8], rng.normal(size=(3, ROWS + 50)))[:, 50:], {"time": np.arange(ROWS)}


def difference(rows, first, second, metric="rmse", resamples=400):
    return RowTests(rows, {"a": first, "b": second}, METRICS[metric], 0, resamples).difference("a", "b")


def alarm_rate(draw, told=True, studies=1000):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(studies):
        (x1, x2, noise), roles = draw(rng)
        rows = Rows(None, x1 + x2 + noise, Regression(), **roles if told else {})
        alarms += difference(rows, x1[:, None], x2[:, None]).p_value < 0.05
    return alarms / studies


@pytest.mark.parametrize("draw", [independent, grouped, autocorrelated])
def test_false_alarms_are_near_one_in_twenty(draw):
    rate, unaware = alarm_rate(draw), alarm_rate(draw, told=False)
    print(f"\n{draw.__name__}: {rate:.1%}, and {unaware:.1%} if the rows are taken as independent")
    assert 0.03 <= rate <= 0.08
    assert draw is independent or unaware > 0.2


def test_a_mean_loss_gets_the_paired_t_test():
    (x1, x2, noise), _ = independent(np.random.default_rng(1))
    y = x1 + 0.8 * x2 + noise
    found, expected = (
        difference(Rows(None, y, Regression()), x1[:, None], x2[:, None], "mae"),
        stats.ttest_rel(abs(y - x1), abs(y - x2)),
    )
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(expected.confidence_interval()))


def test_the_bootstrap_of_auc_agrees_with_delongs_variance():
    (x1, x2, noise), _ = independent(np.random.default_rng(2))
    y = (x1 + x2 + noise > 0).astype(int)
    wins = (x1[y == 1, None] > x1[y == 0]).astype(float) - (x2[y == 1, None] > x2[y == 0])
    error = np.sqrt(sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)))
    first, second = (np.c_[1 - stats.norm.cdf(x), stats.norm.cdf(x)] for x in (x1, x2))
    found = difference(Rows(None, y, task_named("classification", ["a", "b"])), first, second, "roc_auc")
    assert (found.ci_high + found.ci_low) / 2 == pytest.approx(wins.mean())
    assert (found.ci_high - found.ci_low) / 2 == pytest.approx(1.97 * error, rel=0.12)


def test_a_run_of_one_split_has_a_verdict_that_says_what_it_judges():
    frame = table(600)
    save(frame.assign(y=frame["a"] + frame["b"]))
    halves = [f"+learner.only_{name}={{base:linear,columns:[{name}]}}" for name in "ab"]
    found = verdict(evaluate(*QUICK, *halves, "learners=[only_a,only_b]", "splits.n=1"))
    assert found.outcome == "better"
    assert "better than the best single model's (95% interval" in found
    assert "The 180 test rows of one split compare these two fitted models" in found
