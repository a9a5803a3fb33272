"""What a comparison of runs comes to: which column leads, and whether that is shown."""

import itertools
import math

import numpy as np

from stacklab.core.names import SELECT_BEST
from stacklab.stats.change import Change
from stacklab.stats.comparison import Comparison, pair_of
from stacklab.stats.inference import ALPHA, holm
from stacklab.stats.numbers import counted, decimals_for, number, p_value
from stacklab.stats.ranking import Ranking
from stacklab.stats.scores import as_loss, tied

_MOST_NAMES = 3


def conclusion(comparison: Comparison) -> list[str]:
    """A few sentences. The leader is picked by its scores, so its tests are adjusted for every pair that could lead."""
    if len(comparison.metrics) == 1:
        return _on_one_dataset(comparison, *comparison.metrics)
    if (ranking := comparison.ranked(None)) is None:
        return [sentence for dataset in comparison.metrics for sentence in _on_one_dataset(comparison, dataset)]
    contenders = {column.name: column for column in comparison.contenders}
    ranks = ranking.mean_ranks[ranking.mean_ranks.index.isin(contenders)]
    if ranks.empty:
        return []
    leader, sentences = ranks.index[0], []
    if len(ranks) > 1:
        shown = {other: _beats(ranking, leader, other) for other in ranks.index[1:]}
        where = f"over {counted(len(ranking.datasets), 'dataset')}, with a mean rank of {ranks.iloc[0]:.2f}"
        sentences.append(_lead(leader, where, shown, list(ranks.index[1:][ranks.iloc[1:] == ranks.iloc[0]])))
    for column in comparison.baselines_of(contenders[leader]):
        if any(cell.method == SELECT_BEST for cell in column.cells.values()):
            sentences += _over_datasets(ranking, leader, column.name)
    return sentences


def _on_one_dataset(comparison: Comparison, dataset: str) -> list[str]:
    metric, every = comparison.metrics[dataset], comparison.cells_on(dataset)
    names = [column.name for column in comparison.contenders if column.name in every]
    if not names:
        return []
    losses = as_loss(comparison.means.loc[dataset, names], metric).sort_values(kind="stable")
    leader, sentences = losses.index[0], []
    if len(losses) > 1:
        pairs = list(itertools.combinations(losses.index, 2))
        tests = [pair_of(dataset, metric, a, every[a], b, every[b]).difference for a, b in pairs]
        adjusted = holm(np.array([test.p_value for test in tests]))
        own = [(b, test, p) for (a, b), test, p in zip(pairs, tests, adjusted, strict=True) if a == leader]
        score = comparison.means.loc[dataset, leader]
        where = f"on {dataset}, with a test {metric.label} of {number(score, decimals_for([score]))}"
        level = list(losses.index[1:][tied(losses.to_numpy()[1:], losses.iloc[0])])
        sentences.append(_lead(leader, where, {b: p < ALPHA and test.gain > 0 for b, test, p in own}, level))
        if np.isnan(adjusted).all():
            sentences.append("Two runs are tested against each other only on two shared splits or more.")
    [column] = [column for column in comparison.contenders if column.name == leader]
    for rival in comparison.baselines_of(column):
        if dataset in rival.cells and rival.cells[dataset].method == SELECT_BEST:
            test = pair_of(dataset, metric, leader, every[leader], rival.name, every[rival.name]).difference
            finding = "A gain is not shown" if test.outcome == "not shown" else f"It is shown to be {test.outcome}"
            subject = f"On {dataset}, the test {metric.label} of {leader}"
            sentences.append(f"{subject} is {Change(test)} beside {rival.name}, the best single model. {finding}.")
    return sentences


def _lead(leader: str, where: str, shown: dict[str, bool], level: list[str]) -> str:
    opening = f"{_listed([leader, *level])} share the lead" if level else f"{leader} leads"
    beaten, others = ([name for name in shown if shown[name] == wanted] for wanted in (True, False))
    if not others:
        return f"{opening} {where}. That lead is shown."
    if not beaten:
        return f"{opening} {where}. That lead is not shown: it could be chance."
    return f"{opening} {where}. That lead is shown over {_listed(beaten)}, and not shown over {_listed(others)}."


def _beats(ranking: Ranking, method: str, other: str) -> bool:
    return any(p < ALPHA and is_ahead for p, is_ahead, *_ in _tests_of(ranking, method, other))


def _over_datasets(ranking: Ranking, method: str, rival: str) -> list[str]:
    sentences = []
    for p, is_ahead, wins, ratio in _tests_of(ranking, method, rival):
        size = "" if math.isnan(ratio) else f", at {ratio:.3f} times its loss in geometric mean"
        finding = "A gain is not shown" if p >= ALPHA else f"It is shown to be {'better' if is_ahead else 'worse'}"
        record = f"beats {rival}, the best single model, on {wins} of {len(ranking.datasets)} datasets"
        sentences.append(f"{method} {record}{size}. {finding} (Holm p {p_value(p)}).")
    return sentences


def _tests_of(ranking: Ranking, method: str, other: str) -> list[tuple[float, bool, int, float]]:
    """The adjusted p-value, whether `method` is ahead, its wins and its loss ratio, whichever way they were paired."""
    found = []
    for test in ranking.wilcoxon.itertuples():
        if {test.method, test.baseline} == {method, other}:
            as_paired = (test.wins, test.losses, test.loss_ratio), (test.losses, test.wins, 1 / test.loss_ratio)
            wins, losses, ratio = as_paired[test.method != method]
            found.append((test.p_holm, wins > losses if math.isnan(ratio) else ratio < 1, wins, ratio))
    return found


def _listed(names: list[str]) -> str:
    shown = names if len(names) <= _MOST_NAMES else [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"
