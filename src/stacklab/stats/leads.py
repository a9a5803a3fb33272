"""Which column of a comparison leads, and over which others its lead is significant.

The leader is picked by its scores, so its tests are adjusted for every pair of columns that could have led.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stacklab.stats.comparison import Comparison, pair_of
from stacklab.stats.inference import ALPHA, holm
from stacklab.stats.paired import p_values_of_pairs
from stacklab.stats.ranking import Ranking
from stacklab.stats.scores import as_loss, tied


@dataclass(frozen=True)
class Lead:
    leader: str
    value: float
    """The leader's mean score on one dataset, or its mean rank over several."""
    level: list[str]
    """The columns that tie with the leader."""
    is_significant: dict[str, bool]
    """By each other column. Empty if the leader is the only contender."""
    was_tested: bool = True


@dataclass(frozen=True)
class Record:
    """One column against another, over the datasets."""

    p_holm: float
    is_ahead: bool
    wins: int
    loss_ratio: float


def lead_on(comparison: Comparison, dataset: str) -> Lead | None:
    """None if no contender has a score on this dataset."""
    metric, cells = comparison.metrics[dataset], comparison.cells_on(dataset)
    names = [column.name for column in comparison.contenders if column.name in cells]
    if not names:
        return None
    losses = as_loss(comparison.means.loc[dataset, names], metric).sort_values(kind="stable")
    leader = losses.index[0]
    p_values = p_values_of_pairs([cells[name] for name in losses.index], metric)
    adjusted = holm(p_values.ravel()).reshape(p_values.shape)
    is_significant = {
        other: p < ALPHA and pair_of(dataset, metric, leader, cells[leader], other, cells[other]).difference.gain > 0
        for other, p in zip(losses.index[1:], adjusted[0, 1:], strict=True)
    }
    level = list(losses.index[1:][tied(losses.to_numpy()[1:], losses.iloc[0])])
    return Lead(leader, comparison.means.loc[dataset, leader], level, is_significant, not np.isnan(adjusted).all())


def lead_over_datasets(ranking: Ranking, contenders: list[str]) -> Lead | None:
    """None if no contender is ranked."""
    ranks = ranking.mean_ranks[ranking.mean_ranks.index.isin(contenders)]
    if ranks.empty:
        return None
    leader, others = ranks.index[0], ranks.iloc[1:]
    is_significant = {
        other: any(record.p_holm < ALPHA and record.is_ahead for record in records(ranking, leader, other))
        for other in others.index
    }
    return Lead(leader, ranks.iloc[0], list(others.index[others == ranks.iloc[0]]), is_significant)


def records(ranking: Ranking, method: str, other: str) -> Iterator[Record]:
    """The tests of these two columns from the side of `method`, whichever way round they were paired."""
    for test in ranking.wilcoxon.itertuples():
        if (test.method, test.baseline) == (method, other):
            wins, losses, ratio = test.wins, test.losses, test.loss_ratio
        elif (test.method, test.baseline) == (other, method):
            wins, losses, ratio = test.losses, test.wins, 1 / test.loss_ratio
        else:
            continue
        yield Record(test.p_holm, wins > losses if math.isnan(ratio) else ratio < 1, wins, ratio)
