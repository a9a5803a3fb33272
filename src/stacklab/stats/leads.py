"""Which column of a comparison leads, and over which others its lead is significant."""

import math
from dataclasses import dataclass

from stacklab.stats.comparison import Comparison
from stacklab.stats.inference import ALPHA
from stacklab.stats.pairs import pair_of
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
    """By each other column, the best first. Empty if the leader is the only contender."""
    was_tested: bool = True


@dataclass(frozen=True)
class Record:
    """One column against another, over the datasets."""

    p_holm: float
    is_ahead: bool
    wins: int
    loss_ratio: float
    datasets_needed: int
    """With fewer, not even a win on every dataset would be significant."""


def lead_on(comparison: Comparison, dataset: str) -> Lead | None:
    """None if no contender has a score on this dataset."""
    metric, cells = comparison.metrics[dataset], comparison.cells_on(dataset)
    names = [column.name for column in comparison.contenders if column.name in cells]
    if not names:
        return None
    losses = as_loss(comparison.means.loc[dataset, names], metric).sort_values(kind="stable")
    leader = losses.index[0]
    p_values = {other: comparison.families[dataset].p_between(leader, other) for other in losses.index[1:]}
    is_significant = {
        other: p < ALPHA and pair_of(dataset, metric, leader, cells[leader], other, cells[other]).difference.gain > 0
        for other, p in p_values.items()
    }
    level = list(losses.index[1:][tied(losses.to_numpy()[1:], losses.iloc[0])])
    was_tested = not all(map(math.isnan, p_values.values()))
    return Lead(leader, comparison.means.loc[dataset, leader], level, is_significant, was_tested)


def lead_over_datasets(ranking: Ranking, contenders: list[str]) -> Lead | None:
    """None if no contender is ranked."""
    ranks = ranking.mean_ranks[ranking.mean_ranks.index.isin(contenders)]
    if ranks.empty:
        return None
    leader, others = ranks.index[0], ranks.iloc[1:]
    records = {other: record_of(ranking, leader, other) for other in others.index}
    is_significant = {other: bool(own and own.p_holm < ALPHA and own.is_ahead) for other, own in records.items()}
    return Lead(leader, ranks.iloc[0], list(others.index[others == ranks.iloc[0]]), is_significant)


def record_of(ranking: Ranking, method: str, other: str) -> Record | None:
    """The test of these two columns from the side of `method`, whichever way round they were paired."""
    if (test := ranking.test_of(method, other)) is None:
        return None
    wins, losses, ratio = test.wins, test.losses, test.loss_ratio
    if test.method != method:
        wins, losses, ratio = losses, wins, 1 / ratio
    is_ahead = wins > losses if math.isnan(ratio) else ratio < 1
    return Record(test.p_holm, is_ahead, wins, ratio, ranking.datasets_needed(test.family))
