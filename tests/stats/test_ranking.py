import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stacklab.stats.ranking import RANKED, rank_methods
from tests.stats.test_paired import holm_by_definition


def losses(n_datasets, levels=(1.0, 1.05, 1.1, 1.4)):
    """Datasets on very different scales."""
    rng = np.random.default_rng(0)
    values = np.array(levels) * rng.lognormal(sigma=0.06, size=(n_datasets, len(levels)))
    return pd.DataFrame(values * rng.lognormal(sigma=3, size=(n_datasets, 1)), columns=list("abcd")[: len(levels)])


def test_ranks_and_friedmans_test_match_scipy_with_ties():
    table = losses(12)
    table.loc[:2, "b"] = table["a"]
    ranking, expected = rank_methods(table), stats.friedmanchisquare(*table.to_numpy().T)
    assert list(ranking.mean_ranks[table.columns]) == pytest.approx(stats.rankdata(table, axis=1).mean(axis=0))
    assert (ranking.friedman_statistic, ranking.friedman_p) == pytest.approx(tuple(expected))


def test_wilcoxon_tests_are_on_log_ratios_and_adjusted():
    table = losses(12)
    tests = rank_methods(table).wilcoxon
    assert len(tests) == 6
    for row in tests.itertuples():
        ratios = table[row.method] / table[row.baseline]
        assert row.p_value == pytest.approx(stats.wilcoxon(np.log(ratios)).pvalue)
        assert row.loss_ratio == pytest.approx(stats.gmean(ratios))
        assert (row.wins, row.losses) == ((ratios < 1).sum(), (ratios > 1).sum())
    assert list(tests["p_holm"]) == pytest.approx(holm_by_definition(list(tests["p_value"])))


def test_a_named_baseline_is_in_every_test():
    assert list(rank_methods(losses(6), "c").wilcoxon["baseline"]) == ["c"] * 3


def test_groups_join_the_methods_that_wilcoxons_tests_cannot_tell_apart():
    assert list(map(set, rank_methods(losses(14, (1, 1, 4, 4))).groups)) == [{"a", "b"}, {"c", "d"}]
    assert rank_methods(losses(14, (1, 2, 4, 8))).groups == []
    assert rank_methods(losses(5, (1, 2, 4, 8))).groups == [list("abcd")]


def test_methods_that_always_tie_show_no_difference():
    ranking = rank_methods(pd.DataFrame(1.0, index=range(5), columns=list("abc")))
    assert (ranking.friedman_p, ranking.groups) == (1, [["a", "b", "c"]])
    assert set(ranking.wilcoxon["p_value"]) == {1}


def test_a_perfect_score_wins_and_has_no_ratio():
    row = rank_methods(pd.DataFrame({"a": [0, 0, 1], "b": [1, 0, 2]})).wilcoxon.iloc[0]
    assert (row["wins"], row["ties"], row["p_value"]) == (2, 1, 0.5)
    assert np.isnan(row["loss_ratio"])


def test_a_dataset_with_a_missing_cell_is_not_ranked():
    table = losses(4)
    table.loc[1, "b"] = np.nan
    assert rank_methods(table).datasets == [0, 2, 3]
    assert rank_methods(table.loc[[0]]) is None


@pytest.mark.parametrize(("levels", "needed"), [((1, 2), 6), ((1, 2, 4, 8), 8)])
def test_the_reader_is_told_exactly_when_datasets_are_too_few(levels, needed):
    too_few, enough = (rank_methods(losses(count, levels)) for count in (needed - 1, needed))
    assert too_few.wilcoxon["p_holm"].min() >= 0.05 > enough.wilcoxon["p_holm"].min()
    assert too_few.datasets_needed(RANKED) == needed
