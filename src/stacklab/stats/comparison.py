"""Several runs compared: a table of datasets by configurations, paired tests, and ranks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.stats import grid
from stacklab.stats.grid import ConfigurationRuns, GridColumn
from stacklab.stats.paired import PairedDifference, adjusted_tests, compare_scores, difference_within
from stacklab.stats.ranking import Ranking, rank_methods
from stacklab.stats.scores import Cell, as_loss, cell_of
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
class Comparison:
    """Runs set side by side, with the tests between them."""

    results: Sequence[RunResult]
    """Every run given, even those that a newer one replaced."""
    metrics: dict[str, Metric]
    """By dataset, in the order of the table's rows."""
    configurations: list[ConfigurationRuns]
    columns: list[GridColumn]
    """The configurations, then the baselines."""
    pairs: list[Pair]
    """Runs with no split in common make a pair of no splits."""
    baseline: str | None
    """The configuration or method that the user chose to test against."""

    @property
    def runs(self) -> list[RunResult]:
        """The runs that are compared: the newest of each configuration on each dataset."""
        return [run for configuration in self.configurations for run in configuration.runs.values()]

    @property
    def contenders(self) -> list[GridColumn]:
        """The columns that the user asked to compare."""
        return [column for column in self.columns if not column.is_baseline]

    @property
    def paired(self) -> list[Pair]:
        """The pairs that have a split in common."""
        return [pair for pair in self.pairs if pair.difference.n_splits]

    @property
    def paired_tests(self) -> pd.DataFrame:
        """Like a run's comparisons.csv, after a `dataset` column. `p_holm` adjusts within a dataset."""
        rows = [vars(pair) | vars(pair.difference) for pair in self.paired]
        return adjusted_tests(rows, ["dataset", *COLUMNS["comparisons"]], family="dataset")

    @cached_property
    def means(self) -> pd.DataFrame:
        """Mean scores, with a row per dataset. NaN where a cell is missing."""
        means = {each.name: {name: cell.scores.mean() for name, cell in each.cells.items()} for each in self.columns}
        return pd.DataFrame(means, index=list(self.metrics), dtype=float)

    @cached_property
    def ranking(self) -> Ranking | None:
        """None unless two datasets have two columns in common."""
        return self.ranked(self.baseline)

    def ranked(self, baseline: str | None) -> Ranking | None:
        """Rank the contenders alone. A baseline that is far behind would make equal contenders seem to differ."""
        losses = pd.DataFrame({name: as_loss(self.means.loc[name], metric) for name, metric in self.metrics.items()}).T
        without_zero = [name for name, metric in self.metrics.items() if metric.perfect is None]
        if len(self.contenders) < 2:
            return rank_methods(losses, baseline, without_zero)
        against = [(each.name, rival.name) for each in self.contenders for rival in self.baselines_of(each)]
        against = [pair for pair in against if pair[1] == baseline] or against
        return rank_methods(losses, baseline, without_zero, [each.name for each in self.contenders], against)

    def baselines_of(self, column: GridColumn) -> list[GridColumn]:
        """The baselines that come from the same runs as this column."""
        return [each for each in self.columns if each.is_baseline and {*each.configurations} & {*column.configurations}]

    def cells_on(self, dataset: str) -> dict[str, Cell]:
        """By column, without those that have no score there."""
        return {column.name: column.cells[dataset] for column in self.columns if dataset in column.cells}


def pairs_on(
    dataset: str, metric: Metric, cells: dict[str, Cell], reference: str | None, rival: str | None
) -> Iterator[Pair]:
    """Pair each cell with the method `rival` of its own run, and with the cell named `reference`."""
    for name, cell in cells.items():
        if rival is not None and rival != cell.method and (own := cell_of(cell.run, rival, metric)).scores.size:
            yield pair_of(dataset, metric, name, cell, rival, own)
    for name, cell in cells.items():
        if reference in cells and name != reference and rival not in (name, reference):
            yield pair_of(dataset, metric, name, cell, reference, cells[reference])


def pair_of(dataset: str, metric: Metric, name: str, cell: Cell, other_name: str, other: Cell) -> Pair:
    if cell.run is other.run:
        return Pair(dataset, name, other_name, difference_within(cell.run, cell.method, other.method, metric), True)
    ours, theirs = cell.run.manifest, other.run.manifest
    independent = ours.independent_splits and theirs.independent_splits
    shared = grid.scores_on_splits_of(cell, other)
    difference = compare_scores(shared, other.scores, other.run.splits, independent, metric)
    return Pair(dataset, name, other_name, difference, grid.have_same_splits([cell.run, other.run]))
