"""Methods compared over several datasets, by their mean ranks and by Wilcoxon's tests."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from stacklab.stats.inference import ALPHA, holm
from stacklab.stats.scores import ranks, tied

RANKED, BASELINES = "ranked", "baselines"
"""The two families of tests: between the ranked columns, and of each against its own baselines."""
# A perfect score has no logarithm. Wilcoxon's test uses only the order of the ratios, so any tiny floor will do.
_SMALLEST_LOSS = 1e-300


@dataclass(frozen=True)
class Ranking:
    """Mean ranks and their tests, over the datasets that have every ranked method."""

    datasets: list[str]
    mean_ranks: pd.Series
    """By method, the best first."""
    friedman_statistic: float
    friedman_p: float
    """NaN for two methods, where the test does not apply."""
    wilcoxon: pd.DataFrame
    """`method, baseline, loss_ratio, p_value, p_holm, wins, ties, losses, family`, with the ratios' geometric mean."""
    has_ratios: bool
    """Whether ratios of losses have a meaning. If not, the tests can only count wins and losses."""

    def test_of(self, name: str, other: str) -> Any:
        """Their row of `wilcoxon`, or None if they were not tested against each other."""
        return self._tests.get(frozenset((name, other)))

    def datasets_needed(self, family: str) -> int:
        """The fewest with which a test can be significant. A win on each of N datasets has the p-value 2^(1-N)."""
        return math.floor(1 + math.log2((self.wilcoxon["family"] == family).sum() / ALPHA)) + 1

    @cached_property
    def groups(self) -> list[list[str]]:
        """Groups in which the gap between any two could be chance. Every such pair is together in a group."""
        names = list(self.mean_ranks.index)
        alike = {pair for pair, test in self._tests.items() if test.p_holm >= ALPHA}
        groups: list[set[str]] = []
        for group in map(set, itertools.combinations(names, 2)):
            if frozenset(group) in alike and not any(group <= earlier for earlier in groups):
                for name in names:
                    if all(frozenset((name, member)) in alike for member in group):
                        group.add(name)
                groups.append(group)
        return [[name for name in names if name in group] for group in groups]

    @cached_property
    def _tests(self) -> dict[frozenset[str], Any]:
        return {frozenset((test.method, test.baseline)): test for test in self.wilcoxon.itertuples()}


def rank_methods(
    losses: pd.DataFrame,
    baseline: str | None = None,
    without_zero: Collection[str] = (),
    contenders: list[str] | None = None,
    against: Sequence[tuple[str, str]] = (),
) -> Ranking | None:
    """Rank the columns of `losses`, which has a row per dataset. None unless two datasets share two methods.

    `without_zero` names the datasets on which a loss of 0 does not stand for a perfect score, so ratios mean nothing.
    With `contenders`, only those are ranked. The pairs in `against` are a second family of tests.
    """
    complete = _largest_complete_block(losses[contenders or losses.columns])
    n_datasets, n_methods = complete.shape
    if n_datasets < 2 or n_methods < 2:
        return None
    ranked = ranks(complete)
    mean_ranks = ranked.mean().sort_values(kind="stable")
    if baseline and baseline in complete.columns:
        pairs = [(method, baseline) for method in mean_ranks.index if method != baseline]
    elif baseline in {rival for _, rival in against} and len(losses[baseline][complete.index].dropna()) == n_datasets:
        pairs = []
    else:
        pairs = list(itertools.combinations(mean_ranks.index, 2))
    has_ratios = set(without_zero).isdisjoint(complete.index)
    used = losses.loc[complete.index]
    against = [pair for pair in against if used[list(pair)].notna().all(axis=None)]
    families = {RANKED: pairs, BASELINES: against}
    tests = [_tests(used, own, has_ratios).assign(family=family) for family, own in families.items() if own]
    return Ranking(
        list(complete.index), mean_ranks, *_friedman(ranked), pd.concat(tests, ignore_index=True), has_ratios
    )


def _tests(losses: pd.DataFrame, pairs: Sequence[tuple[str, str]], has_ratios: bool) -> pd.DataFrame:
    tests = pd.DataFrame(
        {"method": method, "baseline": other, **_wilcoxon(losses[method], losses[other], has_ratios)}
        for method, other in pairs
    )
    tests.insert(4, "p_holm", holm(tests["p_value"].to_numpy()))
    return tests


def _largest_complete_block(losses: pd.DataFrame) -> pd.DataFrame:
    """The most methods that two datasets share, on every dataset that has them all."""
    present = losses.notna().to_numpy()
    shared = [first & second for first, second in itertools.combinations(present, 2)]
    blocks = [losses.loc[:, columns].dropna() for columns in np.unique(shared, axis=0)]
    return max(blocks, key=lambda block: block.shape[::-1], default=losses)


def _friedman(ranked: pd.DataFrame) -> tuple[float, float]:
    if ranked.shape[1] < 3:
        return math.nan, math.nan
    if np.ptp(ranked.to_numpy()) == 0:
        return 0.0, 1.0
    test = stats.friedmanchisquare(*ranked.to_numpy().T)
    return float(test.statistic), float(test.pvalue)


def _wilcoxon(method: pd.Series, baseline: pd.Series, has_ratios: bool) -> dict[str, float]:
    """Signed ranks of log ratios. With only the signs to go on, this is the sign test."""
    log_ratios = np.log(method.clip(lower=_SMALLEST_LOSS)) - np.log(baseline.clip(lower=_SMALLEST_LOSS))
    changes = np.where(tied(method, baseline), 0, log_ratios if has_ratios else np.sign(method - baseline))
    untied, wins = changes[changes != 0], int((changes < 0).sum())
    one_side_perfect = (np.minimum(method, baseline)[changes != 0] <= 0).any()
    p_value = 1.0
    if len(untied) > 1:
        p_value = float((stats.wilcoxon(untied) if has_ratios else stats.binomtest(wins, len(untied))).pvalue)
    ratio = math.exp(changes.mean()) if has_ratios and not one_side_perfect else math.nan
    record = {"wins": wins, "ties": len(changes) - len(untied), "losses": len(untied) - wins}
    return {"loss_ratio": ratio, "p_value": p_value, **record}
