"""The verdict's sizes are possible, its intervals read forwards, and its advice is true."""

import re

import numpy as np
import pytest
from sklearn.metrics import get_scorer_names

from stacklab.core.errors import StacklabError, collected_warnings
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.scorers import metric_from
from stacklab.core.task_folders import TASKS, task_class, task_named
from stacklab.report.change import Change
from stacklab.report.page import render_report
from stacklab.report.run_tables import failure_table, score_table
from stacklab.report.terminal import print_result
from stacklab.report.verdict import verdict
from stacklab.stats.gains import gain_of
from stacklab.stats.paired import compare_scores
from stacklab.tasks.classification.decisions import cost_metric
from tests.report.pages import Page, printed
from tests.stats.synthetic import full_result, result_with_scores, split_rows

SIZE = r"(?:over |under )?([\d.e+-]+)(%?)"
END = rf"(?:{SIZE}(?: (better|worse))?|the same)"


def every_metric():
    """The tasks' own, each of scikit-learn's that a task takes, a cost, and scorers of a user's."""
    found = {metric.name: metric for task in TASKS for metric in task_class(task).metrics}
    numbers = Rows(None, np.linspace(1, 9, 40), task_named("regression", None))
    classes = [Rows(None, np.arange(42) % len(own), task_named("classification", list(own))) for own in ("ab", "abc")]
    for name in get_scorer_names():
        for rows in (numbers, *classes):
            try:
                with collected_warnings():
                    found.setdefault(name.removeprefix("neg_"), metric_from(name, rows))
            except StacklabError:
                continue
    found |= {"cost": cost_metric(1, 5, "a"), "profit": Metric("profit", "profit", "value", True, None)}
    found["regret"] = Metric("regret", "regret", "value", False, None)
    return [metric for metric in found.values() if not metric.only_reported]


def random_scores(metric, rng):
    """Two methods on a few splits, from nearly equal to wildly different, within what the metric allows."""
    shape, spread = (2, rng.choice([2, 2, 3, 5, 10])), 10 ** rng.uniform(-3, 0.7)
    sizes = np.exp(rng.normal(-1, 2) + spread * (rng.normal(size=shape) + rng.normal(size=(2, 1))))
    if metric.perfect is None:
        return sizes - rng.choice([0, 1])
    if not metric.higher_is_better:
        return sizes * (rng.random(shape) > 0.05)
    return 1 - sizes if metric.limits[0] < 0 else 1 / (1 + sizes)


def as_gains(text):
    """The estimate and the two ends as they read, with `better` positive, and whether they are in percent."""
    found = re.fullmatch(rf"{END} (?:than|as) it(?: \(95% interval {END} to {END}\))?", text)
    assert found, text
    parts = [found.groups()[place : place + 3] for place in (0, 3, 6)]
    words = [word or parts[2][2] for _, _, word in parts]
    gains = [float(size or 0) * (-1 if word == "worse" else 1) for (size, _, _), word in zip(parts, words, strict=True)]
    return gains, "%" in text.replace("95%", "")


def test_no_metric_gives_an_impossible_size_or_an_interval_that_reads_backwards():
    metrics, rng = every_metric(), np.random.default_rng(0)
    assert len(metrics) > 40
    for metric in metrics:
        for _ in range(25):
            ours, theirs = random_scores(metric, rng)
            splits = split_rows(len(ours))
            series = (splits.assign(value=each).set_index("split")["value"] for each in (ours, theirs))
            difference = compare_scores(*series, splits, False, metric)
            text = Change(difference).beside("it")
            (size, first, second), is_percent = as_gains(text)
            assert np.sign(size) == np.sign(difference.gain), text
            if "interval" not in text:
                continue
            if difference.outcome == "worse":  # The sizes grow, as in "1% to 5% worse".
                first, second = second, first
            assert first <= size <= second, text
            assert (first <= 0 <= second) == (difference.outcome == "not shown"), text
            if is_percent:
                assert second < 100, text
            else:
                gain, sign = gain_of(difference), 1 if metric.higher_is_better else -1
                ends = theirs.mean() + sign * np.array([gain.low, gain.high])
                assert metric.limits[0] - 1e-9 <= ends.min() <= ends.max() <= metric.limits[1] + 1e-9, text


def test_the_interval_of_a_loss_is_that_of_the_log_ratio():
    best = np.full(6, 2.0)
    stack = best * np.array([0.9, 0.92, 0.88, 0.91, 0.89, 0.9])
    found = verdict(result_with_scores({"stack_nnls": stack, "select_best": best}, independent_splits=True))
    gain, logs = gain_of(found.difference), np.log(stack / best)
    expected = 1 - np.exp(logs.mean() + np.array([1, -1]) * 2.571 * logs.std(ddof=1) / np.sqrt(6))
    assert gain.size == pytest.approx(1 - stack.mean() / best.mean())
    assert [gain.low, gain.high] == pytest.approx(expected, abs=0.001)


def test_accuracy_is_compared_in_its_own_units_from_worse_to_better():
    scores = {"stack_nnls": [0.82, 0.80, 0.83, 0.79], "select_best": [0.80, 0.80, 0.80, 0.80]}
    found = verdict(result_with_scores(scores, task="classification", metric="accuracy"))
    assert "is 0.0100 better than the best single model's (95% interval 0.0379 worse to 0.0579 better)" in found


def test_a_scores_interval_stays_within_the_metrics_range():
    scores = {"stack_nnls": [0.99, 0.7], "select_best": [0.9, 0.8]}
    table = score_table(result_with_scores(scores, task="classification", metric="accuracy"))
    assert {row[2] for row in table.rows} == {"0.0000 to 1.0000"}


def with_spread(count, gain, **changes):
    """Differences with this mean and a standard deviation of exactly 0.1."""
    noise = np.resize([1.0, -1.0], count) - np.resize([1.0, -1.0], count).mean()
    stack = 3 - gain + 0.1 * noise / noise.std(ddof=1)
    return verdict(result_with_scores({"stack_nnls": stack, "select_best": [3] * count}, **changes))


def width(found):
    return found.difference.ci_high - found.difference.ci_low


def test_with_two_splits_more_splits_are_advised_and_narrow_the_interval_as_promised():
    found = with_spread(2, 0.01)
    count, percent = map(int, re.search(r"(\d+) would narrow the interval by about (\d+)%", found).groups())
    assert 100 * (1 - width(with_spread(count, 0.01)) / width(found)) == pytest.approx(percent, abs=0.5)
    assert "more rows" not in found


def test_the_number_of_splits_that_is_advised_settles_it():
    count = int(re.search(r"about (\d+) splits would settle it", with_spread(3, 0.18))[1])
    assert (with_spread(count - 1, 0.18).outcome, with_spread(count, 0.18).outcome) == ("not shown", "better")


def test_more_rows_are_advised_only_where_more_splits_would_do_little():
    assert "it would take more rows" in (found := with_spread(30, 0.01))
    assert width(with_spread(300, 0.01)) > 0.9 * width(found)
    assert "More splits would help" in with_spread(30, 0.001, independent_splits=True)


def test_a_failed_learner_is_in_the_verdict_and_its_splits_are_no_count():
    result = full_result(["a", "b", "c"], n_splits=2, failing=[("b", "0"), ("c", "0"), ("c", "1")])
    assert "b failed on 1 of 2 splits; c failed on every split, so the stack" in verdict(result)
    assert [row[1] for row in failure_table(result).rows] == ["1 of 2 splits (named 0)", "every split"]
    assert failure_table(full_result(["a", "b"], n_splits=1, failing=[("b", "0")])).rows[0][1] == "the only split"


def test_weights_that_cancel_are_not_called_important():
    result = full_result(["ridge", "linear"], n_splits=2)
    assert "The larger a weight, the more" in Page(render_report(result)).text
    result.weights["weight"] = result.weights["member"].map({"ridge": 17.4, "linear": -16.4})
    page = Page(render_report(result)).text
    assert "The larger a weight, the more" not in page
    assert all("weights of opposite sign" in text for text in (page, printed(print_result, result)))


def test_the_colours_of_what_a_learner_adds_have_a_key():
    text = Page(render_report(full_result(["a", "b"], n_splits=2))).text
    assert "Green : the learner helps. Orange : it harms." in text
