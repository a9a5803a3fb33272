"""Properties of the splitters, on seeded random rows."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import TimeSeriesSplit

from stacklab.core import folds
from stacklab.core.errors import StacklabError
from stacklab.core.rows import Rows
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.regression.task import Regression


def draws(*, classes=False, groups=False, time=False):
    """Rows of many sizes, with classes as rare as one row, groups of any size and tied times; a k; a seed."""
    for seed in range(100):
        rng = np.random.default_rng(seed)
        n, k = int(rng.integers(8, 80)), int(rng.integers(2, 7))
        y = rng.choice(4, n, p=rng.dirichlet([0.5] * 4)) if classes else rng.normal(size=n)
        uneven = [rng.permutation(np.r_[np.arange(8), rng.geometric(rng.uniform(0.05, 0.9), n - 8)]) for _ in "gt"]
        group, moment = (3 * values if used else None for values, used in zip(uneven, (groups, time), strict=True))
        yield Rows(None, y, Classification(np.arange(4)) if classes else Regression(), None, group, moment), k, seed


def assert_partition(parts, n):
    assert all(len(part) for part in parts)
    assert_array_equal(np.sort(np.concatenate(parts)), np.arange(n))


def assert_groups_are_whole(rows, fold):
    assert rows.groups is None or not set(rows.groups[fold[0]]) & set(rows.groups[fold[1]])


@pytest.mark.parametrize("groups", [False, True])
@pytest.mark.parametrize("classes", [False, True])
def test_kfold_predicts_each_row_once_from_all_other_folds(classes, groups):
    for rows, k, seed in draws(classes=classes, groups=groups):
        made = folds.kfold(rows, k, seed)
        assert len(made) == k
        assert_partition([held for _, held in made], len(rows))
        assert np.ptp([len(set(rows.groups[held] if groups else held)) for _, held in made]) <= 1
        for fold in made:
            assert_partition(fold, len(rows))
            assert_groups_are_whole(rows, fold)


def test_kfold_spreads_every_class_evenly():
    for rows, k, seed in draws(classes=True):
        counts = [np.bincount(rows.y[held], minlength=4) for _, held in folds.kfold(rows, k, seed)]
        assert np.ptp(counts, axis=0).max() <= 1


def test_kfold_follows_the_seed_and_not_a_numeric_target():
    def first_fold(y, seed):
        return folds.kfold(Rows(None, y, Regression()), 5, seed)[0][1].tolist()

    y = np.arange(50.0)
    assert first_fold(y, 0) == first_fold(-y, 0) != first_fold(y, 1)


@pytest.mark.parametrize("groups", [False, True])
def test_leave_one_out_holds_out_a_row_or_a_group(groups):
    for rows, _, _ in draws(groups=groups):
        made = folds.leave_one_out(rows)
        assert len(made) == len(set(rows.groups if groups else rows.y))
        assert_partition([held for _, held in made], len(rows))
        for fold in made:
            assert_groups_are_whole(rows, fold)


@pytest.mark.parametrize("share", [0.01, 0.3, 0.99])
def test_holdout_takes_its_share_of_every_class(share):
    for rows, _, seed in draws(classes=True):
        fit, held = folds.holdout(rows, share, seed)
        assert_partition([fit, held], len(rows))
        assert abs(len(held) - share * len(rows)) < 1
        expected = np.bincount(rows.y, minlength=4) * len(held) / len(rows)
        assert np.abs(np.bincount(rows.y[held], minlength=4) - expected).max() < 1


def test_holdout_gives_every_row_the_same_chance():
    rows = Rows(None, np.array([0] * 8 + [1, 2]), Classification(np.arange(3)))
    held = np.concatenate([folds.holdout(rows, 0.3, seed)[1] for seed in range(2000)])
    assert np.bincount(held) / 2000 == pytest.approx([0.3] * 10, abs=0.04)


def test_holdout_keeps_groups_whole_and_takes_the_latest_rows():
    for rows, _, seed in draws(classes=True, groups=True):
        assert_groups_are_whole(rows, folds.holdout(rows, 0.3, seed))
    for rows, _, seed in draws(time=True):
        fit, held = folds.holdout(rows, 0.3, seed)
        assert_partition([fit, held], len(rows))
        assert rows.time[fit].max() < rows.time[held].min()


@pytest.mark.parametrize("share", [None, 1e-9, 0.3, 0.99])
def test_forward_chaining_fits_on_all_of_the_past_and_nothing_else(share):
    for rows, k, _ in draws(time=True):
        made = folds.forward_chain(rows, k, share)
        assert len(made) == k
        assert_partition([made[0][0], *(held for _, held in made)], len(rows))
        for fit, held in made:
            assert_array_equal(fit, np.flatnonzero(rows.time < rows.time[held].min()))


def test_forward_chaining_matches_time_series_split():
    rows = Rows(None, np.zeros(42), Regression(), time=np.arange(42))
    np.testing.assert_equal(folds.forward_chain(rows, 5), list(TimeSeriesSplit(5).split(rows.y)))


def test_groups_and_time_hold_together_or_are_refused():
    time = np.arange(40)
    rows = Rows(None, np.zeros(40), Regression(), groups=time // 3, time=time)
    for fit, held in folds.forward_chain(rows, 4):
        assert_groups_are_whole(rows, (fit, held))
        assert fit.max() < held.min()
    with pytest.raises(StacklabError, match="cannot both hold"):
        folds.forward_chain(Rows(None, np.zeros(40), Regression(), groups=time % 2, time=time), 4)


@pytest.mark.parametrize(
    ("given", "count"),
    [({}, 5), ({"groups": np.arange(6) % 3}, 3), ({"time": np.arange(6) // 2}, 2), ({"time": np.zeros(6)}, 5)],
)
def test_inner_folds_are_as_many_as_the_rows_allow(given, count):
    assert len(folds.inner_folds(Rows(None, np.zeros(6), Regression(), **given), 5, 0)) == count


def test_the_first_repeat_is_the_folds_of_a_single_repeat():
    for rows, k, seed in draws():
        repeated = folds.make_folds(rows, seed, "kfold", k, repeats=3)
        assert len(repeated) == 3 * k
        np.testing.assert_equal(folds.first_repeat(repeated), folds.make_folds(rows, seed, "kfold", k))


def test_restricted_folds_point_at_the_same_rows():
    for rows, k, seed in draws():
        made, kept = folds.kfold(rows, k, seed), np.random.default_rng(seed).permutation(len(rows))[:5]
        sides = [[set(side) & set(kept) for side in fold] for fold in made]
        restricted = [[set(kept[side]) for side in fold] for fold in folds.restrict(made, kept)]
        assert restricted == [fold for fold in sides if all(fold)]


def test_too_few_times_are_refused():
    with pytest.raises(StacklabError, match="3 folds from 2 distinct times"):
        folds.forward_chain(Rows(None, np.zeros(9), Regression(), time=np.arange(9) // 3), 3)
