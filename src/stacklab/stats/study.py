"""Several runs compared: a table of datasets by configurations, paired tests, and ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.lookups import METRICS, choose_metric
from stacklab.core.metrics import Metric
from stacklab.core.names import AVERAGE, SELECT_BEST
from stacklab.stats import grid
from stacklab.stats.grid import Cell, Column, Configuration
from stacklab.stats.inference import holm
from stacklab.stats.paired import PairedDifference, compare_scores
from stacklab.stats.ranking import Ranking, rank_methods
from stacklab.stats.scores import on_test_rows
from stacklab.storage.tables import COLUMNS, RunResult


@dataclass(frozen=True)
class Pair:
    """A configuration against another column, on one dataset."""

    dataset: str
    method: str
    baseline: str
    difference: PairedDifference
    shares_every_split: bool


@dataclass(frozen=True)
class Study:
    results: Sequence[RunResult]
    """Every run given, even those that a newer one replaced."""
    metrics: dict[str, Metric]
    """By dataset, in the order of the table's rows."""
    configurations: list[Configuration]
    columns: list[Column]
    """The configurations, then the baselines."""
    pairs: list[Pair]
    """Runs with no split in common make a pair of no splits."""
    ranking: Ranking | None
    baseline: str | None
    """The configuration or method that the user chose to test against."""

    @property
    def paired(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.difference.n_splits]

    @property
    def comparisons(self) -> pd.DataFrame:
        """Like a run's comparisons.csv, after a `dataset` column. `p_holm` adjusts within a dataset."""
        rows = [vars(pair) | vars(pair.difference) for pair in self.paired]
        table = pd.DataFrame(rows, columns=["dataset", *COLUMNS["comparisons"]])
        return table.assign(p_holm=table.groupby("dataset")["p_value"].transform(lambda p: holm(p.to_numpy(float))))

    def cells_on(self, dataset: str) -> dict[str, Cell]:
        return {column.name: column.cells[dataset] for column in self.columns if dataset in column.cells}


def build_study(
    results: Sequence[RunResult], metric: str | None = None, method: str | None = None, baseline: str | None = None
) -> Study:
    """Compare runs, given oldest first, by `method` or else by each one's headline.

    `baseline` is what the others are tested against: a configuration, a run's name or id, or a method of the runs.
    """
    if not results:
        raise StacklabError("There are no runs to compare.")
    if method is not None and method not in _methods(results):
        raise unknown_name("method", method, _methods(results))
    datasets = grid.name_datasets(results)
    metrics = _choose_metrics(results, datasets, metric)
    configurations = grid.find_configurations(results, datasets, method)
    contenders = [Column(each.name, grid.cells_of(each, method, metrics)) for each in configurations]
    reference, rival = _resolve_baseline(baseline, configurations, contenders)
    baselines = [
        column
        for name in dict.fromkeys([SELECT_BEST, AVERAGE, rival])
        if name is not None and name != method
        for column in grid.baseline_columns(configurations, name, metrics)
        if all(column.name != contender.name for contender in contenders)
    ]
    columns = contenders + baselines
    pairs: list[Pair] = []
    for dataset, chosen in metrics.items():
        cells = {column.name: column.cells[dataset] for column in contenders if dataset in column.cells}
        pairs += _pairs(dataset, chosen, cells, reference if baseline else next(iter(cells), None), rival)
    named_baseline = (reference or rival) if baseline else None
    ranking = rank_methods(_losses(columns, metrics), named_baseline)
    return Study(results, metrics, configurations, columns, pairs, ranking, named_baseline)


def _methods(results: Sequence[RunResult]) -> list[str]:
    return list(dict.fromkeys(method for result in results for method in result.scores["method"].unique()))


def _choose_metrics(results: Sequence[RunResult], datasets: dict[str, str], asked: str | None) -> dict[str, Metric]:
    """The metric asked for where it suits the task, and otherwise that of the dataset's first run."""
    if asked is not None:
        if asked.startswith("cv_"):
            raise StacklabError(f"Runs are compared on their test rows. Use '{asked.removeprefix('cv_')}'.")
        asked = asked.removeprefix("test_")
        if len(tasks := {result.manifest.task for result in results}) == 1:
            choose_metric(asked, tasks.pop())
        elif asked not in METRICS:
            raise unknown_name("metric", asked, METRICS)
    metrics: dict[str, Metric] = {}
    for manifest in (result.manifest for result in results):
        name = asked if asked and asked in manifest.metrics else manifest.metric
        metrics.setdefault(datasets[manifest.table_fingerprint], METRICS[name])
    return metrics


def _resolve_baseline(
    baseline: str | None, configurations: list[Configuration], contenders: list[Column]
) -> tuple[str | None, str | None]:
    """The configuration that the others are paired with, or the method of its own run that each is paired with."""
    if not baseline:
        return None, SELECT_BEST
    names = [each.name for each in configurations]
    if baseline in names:
        return baseline, None
    methods = _methods([run for each in configurations for run in each.runs.values()])
    if baseline in methods:
        meant = [each.name for each in contenders if any(cell.method == baseline for cell in each.cells.values())]
        if not meant:
            return None, baseline
    else:
        meant = [each.name for each in configurations if any(_answers_to(run, baseline) for run in each.runs.values())]
    if not meant:
        raise unknown_name("baseline", baseline, [*names, *methods])
    if len(meant) > 1:
        raise StacklabError(f"The baseline '{baseline}' fits several configurations. Name one of: {'; '.join(meant)}.")
    return meant[0], None


def _answers_to(run: RunResult, reference: str) -> bool:
    return reference == run.manifest.name or run.run_id.startswith(reference)


def _pairs(
    dataset: str, metric: Metric, cells: dict[str, Cell], reference: str | None, rival: str | None
) -> Iterator[Pair]:
    for name, cell in cells.items():
        if rival is not None and rival != cell.method and (own := grid.cell_of(cell.run, rival, metric)):
            yield _pair(dataset, metric, name, cell, rival, own)
    for name, cell in cells.items():
        if reference in cells and name != reference:
            yield _pair(dataset, metric, name, cell, reference, cells[reference])


def _pair(dataset: str, metric: Metric, name: str, cell: Cell, other_name: str, other: Cell) -> Pair:
    ours, theirs = cell.run.manifest, other.run.manifest
    independent = ours.independent_splits and theirs.independent_splits
    shared = cell.scores_on_splits_of(other)
    difference = compare_scores(shared, other.scores, other.run.splits, independent, on_test_rows(metric.name))
    return Pair(dataset, name, other_name, difference, grid.have_same_splits([cell.run, other.run]))


def _losses(columns: list[Column], metrics: dict[str, Metric]) -> pd.DataFrame:
    """Mean scores as distances from a perfect score. Every metric where higher is better is perfect at 1."""
    means = mean_scores(columns, list(metrics))
    higher_is_better = np.array([[metric.higher_is_better] for metric in metrics.values()])
    return means.mask(np.broadcast_to(higher_is_better, means.shape), 1 - means)


def mean_scores(columns: list[Column], datasets: list[str]) -> pd.DataFrame:
    """A row per dataset. NaN where a cell is missing."""
    means = {column.name: {dataset: cell.scores.mean() for dataset, cell in column.cells.items()} for column in columns}
    return pd.DataFrame(means, index=datasets, dtype=float)
