"""The sentences that open a comparison of runs: which column leads, and whether that could be chance."""

import math
from collections.abc import Iterator

from stacklab.report.change import Change
from stacklab.report.numbers import counted, decimals_for, listed, number, p_value
from stacklab.stats.comparison import Comparison
from stacklab.stats.inference import ALPHA
from stacklab.stats.leads import Lead, Record, lead_on, lead_over_datasets, record_of
from stacklab.stats.pairs import Pair
from stacklab.stats.ranking import RANKED, Ranking

_MOST_AGAINST_A_BASELINE = 3
_BEST_SINGLE = "the best single model"


def conclusion(comparison: Comparison) -> list[str]:
    """One conclusion over all the datasets if they can be ranked, and otherwise one for each dataset.

    If the user named a baseline, it is about the best columns against that one. Otherwise it is about the leader.
    """
    if ranking := comparison.ranking:
        return list(_over_datasets(comparison, ranking))
    return [sentence for dataset in comparison.metrics for sentence in _on_one_dataset(comparison, dataset)]


def _on_one_dataset(comparison: Comparison, dataset: str) -> Iterator[str]:
    if (lead := lead_on(comparison, dataset)) is None:
        return
    label, family = comparison.metrics[dataset].label, comparison.families[dataset]
    leads = f"{_leads(lead)} on {dataset}, with a test {label} of {number(lead.value, decimals_for([lead.value]))}."
    if comparison.baseline:
        pairs = {pair.method: pair for pair in family.pairs if pair.difference.n_splits}
        ranked = [pairs[name] for name in (lead.leader, *lead.is_significant) if name in pairs]
        for pair in ranked[:_MOST_AGAINST_A_BASELINE]:
            yield _against(comparison, pair, f"the baseline, {pair.baseline}")
        yield from _the_rest(len(ranked))
        yield from [leads] * bool(lead.is_significant)
        return
    if lead.is_significant:
        yield f"{leads} {_strength(lead) if lead.was_tested else 'That lead could not be tested.'}"
    for pair in family.pairs:
        if pair.method == lead.leader and pair.baseline not in lead.is_significant and pair.difference.n_splits:
            yield _against(comparison, pair, f"{pair.baseline}, {_BEST_SINGLE}{_of_its_run(comparison)}")


def _against(comparison: Comparison, pair: Pair, baseline: str) -> str:
    test, p_holm = pair.difference, comparison.p_holm(pair)
    if math.isnan(p_holm):
        finding = "That difference could not be tested."
    elif test.p_value < ALPHA <= p_holm:
        finding = f"That could be chance, since it is one of {comparison.families[pair.dataset].size} tests."
    else:
        finding = f"{_finding(p_holm)}."
    change = Change(test).beside(f"that of {baseline}")
    return f"On {pair.dataset}, the test {test.metric.label} of {pair.method} is {change}. {finding}"


def _over_datasets(comparison: Comparison, ranking: Ranking) -> Iterator[str]:
    if (lead := lead_over_datasets(ranking, [column.name for column in comparison.contenders])) is None:
        return
    count = len(ranking.datasets)
    leads = f"{_leads(lead)} over {counted(count, 'dataset')}, with a mean rank of {lead.value:.2f}."
    said = ""
    if lead.is_significant and not comparison.baseline:
        yield f"{leads} {_strength(lead)}{(said := _too_few(count, ranking.datasets_needed(RANKED)))}"
    names = [lead.leader, *lead.is_significant] if comparison.baseline else [lead.leader]
    tests = [(name, rival) for name in names for rival in comparison.rivals_of(name) if ranking.test_of(name, rival)]
    for place, (name, rival) in enumerate(tests[:_MOST_AGAINST_A_BASELINE]):
        role = f"the baseline, {rival}" if comparison.baseline else f"{rival}, {_BEST_SINGLE}{_of_its_run(comparison)}"
        if record := record_of(ranking, name, rival):
            too_few = "" if place or said else _too_few(count, record.datasets_needed)
            yield f"{name} beats {role}, on {record.wins} of {count} datasets{_outcome(record)}{too_few}"
    yield from _the_rest(len(tests))
    yield from [leads] * bool(lead.is_significant and comparison.baseline)


def _outcome(record: Record) -> str:
    return f"{_average_change(record.loss_ratio)}. {_finding(record.p_holm)} (Holm p {p_value(record.p_holm)})."


def _too_few(count: int, needed: int) -> str:
    if count >= needed:
        return ""
    return f" With {count} datasets, not even a win on all of them could rule out chance. That takes at least {needed}."


def _the_rest(count: int) -> Iterator[str]:
    if count > _MOST_AGAINST_A_BASELINE:
        yield f"Those are the best {_MOST_AGAINST_A_BASELINE} of {count}. The tests below have the others."


def _of_its_run(comparison: Comparison) -> str:
    return " of its own run" if comparison.rivals_differ else ""


def _average_change(loss_ratio: float) -> str:
    if math.isnan(loss_ratio):
        return ""
    if round(loss_ratio, 3) == 1:
        return ", with about the same error on average"
    return f", with {abs(loss_ratio - 1):.1%} {'lower' if loss_ratio < 1 else 'higher'} error on average"


def _finding(p_holm: float) -> str:
    return "That difference is significant" if p_holm < ALPHA else "That could be chance"


def _leads(lead: Lead) -> str:
    return f"{listed([lead.leader, *lead.level])} share the lead" if lead.level else f"{lead.leader} leads"


def _strength(lead: Lead) -> str:
    beaten = [name for name, is_significant in lead.is_significant.items() if is_significant]
    others = [name for name in lead.is_significant if name not in beaten]
    if not others:
        return "That lead is significant."
    if not beaten:
        return "That lead could be chance."
    return f"The lead over {listed(beaten)} is significant. The lead over {listed(others)} could be chance."
