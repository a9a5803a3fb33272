"""The sentences that open a comparison of runs: which column leads, and whether that could be chance."""

import math
from collections.abc import Iterator

from stacklab.core.names import SELECT_BEST
from stacklab.report.change import Change
from stacklab.report.numbers import counted, decimals_for, number, p_value
from stacklab.stats.comparison import Comparison, pair_of
from stacklab.stats.grid import GridColumn
from stacklab.stats.inference import ALPHA
from stacklab.stats.leads import Lead, lead_on, lead_over_datasets, records
from stacklab.stats.ranking import Ranking

_MOST_NAMES = 3


def conclusion(comparison: Comparison) -> list[str]:
    """One conclusion over all the datasets if they can be ranked, and otherwise one for each dataset."""
    if len(comparison.metrics) > 1 and (ranking := comparison.ranked(None)):
        return list(_over_datasets(comparison, ranking))
    return [sentence for dataset in comparison.metrics for sentence in _on_one_dataset(comparison, dataset)]


def _on_one_dataset(comparison: Comparison, dataset: str) -> Iterator[str]:
    if (lead := lead_on(comparison, dataset)) is None:
        return
    metric, cells = comparison.metrics[dataset], comparison.cells_on(dataset)
    if lead.is_significant:
        score = number(lead.value, decimals_for([lead.value]))
        yield f"{_leads(lead)} on {dataset}, with a test {metric.label} of {score}. {_strength(lead)}"
        if not lead.was_tested:
            yield "Two runs can be tested against each other only if they share two splits or more."
    for rival in _baselines(comparison, lead.leader):
        if dataset in rival.cells and rival.cells[dataset].method == SELECT_BEST:
            test = pair_of(dataset, metric, lead.leader, cells[lead.leader], rival.name, cells[rival.name]).difference
            change = Change(test).beside(f"that of {rival.name}, the best single model")
            finding = _finding(is_significant=test.outcome != "not shown")
            yield f"On {dataset}, the test {metric.label} of {lead.leader} is {change}. {finding}."


def _over_datasets(comparison: Comparison, ranking: Ranking) -> Iterator[str]:
    if (lead := lead_over_datasets(ranking, [column.name for column in comparison.contenders])) is None:
        return
    if lead.is_significant:
        datasets = counted(len(ranking.datasets), "dataset")
        yield f"{_leads(lead)} over {datasets}, with a mean rank of {lead.value:.2f}. {_strength(lead)}"
    for rival in _baselines(comparison, lead.leader):
        if any(cell.method == SELECT_BEST for cell in rival.cells.values()):
            yield from _record_against(ranking, lead.leader, rival.name)


def _record_against(ranking: Ranking, method: str, rival: str) -> Iterator[str]:
    for record in records(ranking, method, rival):
        wins = f"{method} beats {rival}, the best single model, on {record.wins} of {len(ranking.datasets)} datasets"
        finding = _finding(is_significant=record.p_holm < ALPHA)
        yield f"{wins}{_average_change(record.loss_ratio)}. {finding} (Holm p {p_value(record.p_holm)})."


def _average_change(loss_ratio: float) -> str:
    if math.isnan(loss_ratio):
        return ""
    if loss_ratio == 1:
        return ", with the same error on average"
    return f", with {abs(loss_ratio - 1):.1%} {'lower' if loss_ratio < 1 else 'higher'} error on average"


def _finding(*, is_significant: bool) -> str:
    return "That difference is significant" if is_significant else "That could be chance"


def _baselines(comparison: Comparison, name: str) -> list[GridColumn]:
    [column] = [column for column in comparison.contenders if column.name == name]
    return comparison.baselines_of(column)


def _leads(lead: Lead) -> str:
    return f"{_listed([lead.leader, *lead.level])} share the lead" if lead.level else f"{lead.leader} leads"


def _strength(lead: Lead) -> str:
    beaten = [name for name, is_significant in lead.is_significant.items() if is_significant]
    others = [name for name in lead.is_significant if name not in beaten]
    if not others:
        return "That lead is significant."
    if not beaten:
        return "That lead could be chance."
    return f"The lead over {_listed(beaten)} is significant. The lead over {_listed(others)} could be chance."


def _listed(names: list[str]) -> str:
    shown = names if len(names) <= _MOST_NAMES else [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"
