"""What a reader must know before trusting a comparison of runs."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from stacklab.report.numbers import counted, listed, number, p_value
from stacklab.stats.comparison import Comparison
from stacklab.stats.grid import have_same_splits
from stacklab.stats.provenance import code_differs
from stacklab.stats.ranking import Ranking
from stacklab.stats.settings import unnamed_differences

_BY_CHANCE = "their means also differ by chance"


def description(comparison: Comparison) -> str:
    """How many runs, configurations and datasets."""
    runs, configurations, datasets = len(comparison.runs), len(comparison.configurations), len(comparison.metrics)
    return f"{counted(runs, 'run')}: {counted(configurations, 'configuration')} on {counted(datasets, 'dataset')}"


def notes(comparison: Comparison) -> Iterator[str]:
    """A sentence or two for each reason for caution."""
    if replaced := len(comparison.results) - len(comparison.runs):
        yield f"Of repeated runs only the newest is used, which leaves out {counted(replaced, 'older run')}."
    of_tests = (_namesakes, _unpaired, _untested, _one_split)
    for kind in (_failures, *of_tests, _missing_cells, _unranked, _hidden_differences):
        yield from kind(comparison)
    if len(comparison.contenders) > 1:
        yield "Picking the winner by its test score flatters it. Confirm it on data that played no part in the choice."


def ranking_sentences(ranking: Ranking) -> list[str]:
    """What lies behind the tests over the datasets. Only the conclusion says what they show."""
    sentences = []
    if not ranking.has_ratios:
        sentences.append("A metric's perfect score is not known, so losses have no ratio and the tests are sign tests.")
    if ranking.wilcoxon["family"].nunique() > 1:
        sentences.append(
            "Holm p is adjusted within each of two families: the ranked columns against each other, and each of them "
            "against its own baselines."
        )
    needed = ranking.datasets_needed(ranking.wilcoxon["family"].iloc[0])
    # With fewer datasets its chi-squared p-value is too rough, and would contradict the conclusion.
    if not math.isnan(ranking.friedman_p) and len(ranking.datasets) >= needed:
        sentences.append(
            f"Friedman's test of all the ranks at once has chi-squared {number(ranking.friedman_statistic, 2)} and "
            f"p {p_value(ranking.friedman_p)}. It does not say whether any one column leads."
        )
    return sentences


def whose_baseline(comparison: Comparison, baseline: str) -> str:
    """Where the runs disagree on a baseline, a difference from it says nothing about which run is best."""
    is_own = comparison.rivals_differ and all(column.name != baseline for column in comparison.contenders)
    return f"each run's own {baseline}" if is_own else baseline


def _failures(comparison: Comparison) -> Iterator[str]:
    datasets = defaultdict(list)
    for dataset, run in (pair for each in comparison.configurations for pair in each.runs.items()):
        for learner in run.failures["learner"].unique():
            datasets[learner].append(dataset)
    for learner, names in datasets.items():
        where = f"{counted(len(names), 'run')} on {listed(list(dict.fromkeys(names)))}"
        yield f"{learner} failed in {where}, so some of the stacks were built without it."


def _one_split(comparison: Comparison) -> Iterator[str]:
    between_runs = {column.name for column in comparison.contenders}
    pairs = (pair for pair in comparison.paired if pair.baseline in between_runs)
    by_basis = defaultdict(list)
    for pair in (pair for pair in pairs if pair.difference.n_splits == 1):
        by_basis["untested" if math.isnan(pair.difference.p_value) else "rows"].append(pair.dataset)
    if names := list(dict.fromkeys(by_basis["rows"])):
        yield (
            f"On {listed(names)}, the tests rest on the test rows of one split. They compare these fitted models, not "
            "the methods in general."
        )
    if names := list(dict.fromkeys(by_basis["untested"])):
        yield (
            f"On {listed(names)}, runs that share one split could not be tested on its rows. That takes runs of that "
            "split alone, with their predictions and any groups or times stored, and a metric that is not your own."
        )


def _namesakes(comparison: Comparison) -> Iterator[str]:
    tables = defaultdict(set)
    for result in comparison.results:
        tables[result.manifest.dataset].add(result.manifest.table_fingerprint)
    for name, fingerprints in tables.items():
        if len(fingerprints) > 1:
            yield (
                f"The runs on {name} saw {len(fingerprints)} versions of the data or target, so they are not paired "
                "across versions. Each version counts as a dataset, though they may not be independent."
            )


def _unpaired(comparison: Comparison) -> Iterator[str]:
    datasets = defaultdict(list)
    for pair in comparison.pairs:
        if not pair.shares_every_split:
            datasets[pair.method, pair.baseline, pair.difference.n_splits].append(pair.dataset)
    methods = defaultdict(list)
    for (method, baseline, shared), names in datasets.items():
        methods[", ".join(names), baseline, shared].append(method)
    for (where, baseline, shared), names in methods.items():
        subject, others = f"On {where}, {baseline}", "; ".join(names)
        if shared:
            yield f"{subject} is paired on only the {counted(shared, 'split')} in common with: {others}."
        else:
            yield f"{subject} is not paired with: {others}. Their splits hold different rows, so {_BY_CHANCE}."
    explained = {name for names in datasets.values() for name in names}
    for dataset in (name for name in comparison.metrics if name not in explained):
        if not have_same_splits(cell.run for cell in comparison.cells_on(dataset).values()):
            yield f"On {dataset}, the runs do not all have the same splits, so {_BY_CHANCE}."


def _untested(comparison: Comparison) -> Iterator[str]:
    if comparison.baseline is None:
        return
    tested = {(pair.method, pair.dataset) for pair in comparison.pairs}
    for column in (each for each in comparison.contenders if each.name != comparison.baseline):
        if lacking := [dataset for dataset in column.cells if (column.name, dataset) not in tested]:
            yield f"On {', '.join(lacking)}, {column.name} has no score of {comparison.baseline} to be paired with."


def _missing_cells(comparison: Comparison) -> Iterator[str]:
    for configuration in comparison.configurations:
        if not_run := [dataset for dataset in comparison.metrics if dataset not in configuration.runs]:
            yield f"{configuration.name} has no run on {', '.join(not_run)}."
    for column in comparison.contenders:
        run_on = (
            name for each in comparison.configurations if each.name in column.configurations for name in each.runs
        )
        if unscored := [dataset for dataset in dict.fromkeys(run_on) if dataset not in column.cells]:
            yield f"{column.name} has no score for this method and metric on {', '.join(unscored)}."


def _unranked(comparison: Comparison) -> Iterator[str]:
    if comparison.ranking is None:
        if len(comparison.metrics) > 1:
            yield "There are no ranks, because no two datasets have two columns in common."
        return
    left_out = [dataset for dataset in comparison.metrics if dataset not in comparison.ranking.datasets]
    ranked = comparison.contenders if len(comparison.contenders) > 1 else comparison.columns
    left_out += [column.name for column in ranked if column.name not in comparison.ranking.mean_ranks.index]
    if left_out:
        yield f"Ranks need a table with no missing cell, so they leave out {', '.join(left_out)}."


def _hidden_differences(comparison: Comparison) -> Iterator[str]:
    if keys := unnamed_differences(comparison.runs, (each.settings for each in comparison.configurations)):
        yield f"Within a configuration, these settings differ from one dataset to another: {', '.join(keys)}."
    if any(code_differs(*pair) for pair in combinations(comparison.runs, 2)):
        yield "The runs were made by different versions of the code, which may explain part of a difference."
