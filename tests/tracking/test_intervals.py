import numpy as np
import pytest

from stacklab.core.errors import StacklabError
from stacklab.tracking.intervals import half_width


@pytest.mark.parametrize(("count", "level", "rank"), [(9, 0.9, 9), (10, 0.9, 10), (100, 0.9, 91), (99, 0.55, 55)])
def test_the_half_width_is_the_conformal_order_statistic(count, level, rank):
    residuals = np.arange(1.0, count + 1) * (-1) ** np.arange(count)
    assert half_width(np.random.default_rng(0).permutation(residuals), level) == rank


def test_rows_that_no_fold_predicted_do_not_count():
    assert half_width(np.array([np.nan] * 20 + [1.0, -2.0, 3.0]), 0.5) == 2


def test_a_level_that_the_residuals_cannot_support_is_refused():
    with pytest.raises(StacklabError, match="at least 99 cross-validated residuals, and this model has 98"):
        half_width(np.ones(98), 0.99)


@pytest.mark.parametrize("level", [0, 1, 90, -0.1, np.nan])
def test_a_level_must_lie_between_zero_and_one(level):
    with pytest.raises(StacklabError, match="between 0 and 1"):
        half_width(np.ones(50), level)
