"""How often the verdict finds a difference between two equally good methods. `pytest -s` prints the rates.

The target is x1 + x2 + noise. One method sees only x1 and the other only x2, so by symmetry neither is better.
"""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from stacklab.stats.paired import headline_against
from tests.stats.synthetic import result_with_scores

N_SPLITS, N_TRAIN, N_TEST = 10, 70, 30


def line(x, y, new_x):
    x_mean, y_mean = x.mean(axis=1, keepdims=True), y.mean(axis=1, keepdims=True)
    slope = ((x - x_mean) * y).sum(axis=1, keepdims=True) / ((x - x_mean) ** 2).sum(axis=1, keepdims=True)
    return y_mean + slope * (new_x - x_mean)


def nearest_neighbour(x, y, new_x):
    return np.take_along_axis(y, abs(new_x[:, :, None] - x[:, None, :]).argmin(axis=2), axis=1)


def simulate(learner, studies, second_effect=1):
    """The share of new datasets on which the verdict, and a plain paired t-test, find a difference."""
    rng = np.random.default_rng(0)
    blank = result_with_scores({"stack_nnls": np.ones(N_SPLITS), "select_best": np.ones(N_SPLITS)})
    scores, found = [], []
    for _ in range(studies):
        x1, x2, noise = rng.normal(size=(3, N_TRAIN + N_TEST))
        y = x1 + second_effect * x2 + noise
        train, test = np.hsplit(np.array([rng.permutation(len(y)) for _ in range(N_SPLITS)]), [N_TRAIN])
        rmse = [np.sqrt(((learner(x[train], y[train], x[test]) - y[test]) ** 2).mean(axis=1)) for x in (x1, x2)]
        result = replace(blank, scores=blank.scores.assign(value=np.ravel(rmse)))
        found.append(headline_against(result, "select_best").outcome != "not shown")
        scores.append(rmse)
    return np.mean(found), np.mean(stats.ttest_rel(*np.swapaxes(scores, 0, 1), axis=1).pvalue < 0.05)


@pytest.mark.parametrize("learner", [line, nearest_neighbour])
def test_the_verdict_rarely_finds_a_difference_that_is_not_there(learner):
    ours, plain = simulate(learner, studies=1000)
    print(f"\n{learner.__name__}: the verdict {ours:.1%}, a plain t-test {plain:.1%}")
    assert ours <= 0.08
    assert plain > 0.25


def test_the_verdict_finds_a_difference_that_is_there():
    ours, _ = simulate(line, studies=100, second_effect=0)
    assert ours > 0.8
