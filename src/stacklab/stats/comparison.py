"""Several runs compared: a table of datasets by configurations, paired tests, and ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.stats.grid import ConfigurationRuns, GridColumn
from stacklab.stats.paired import holm_within, table_of_tests
from stacklab.stats.pairs import Family, Pair
from stacklab.stats.ranking import Ranking, rank_methods
from stacklab.stats.scores import Cell, as_loss
from stacklab.storage.tables import COLUMNS, RunResult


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
    families: dict[str, Family]
    """The tests on each dataset."""
    baseline: str | None
    """The name of the configuration or method that the user chose to test against."""
    rival: str | None
    """The method of its own run that each contender is tested against. None if the baseline is a configuration."""

    @property
    def runs(self) -> list[RunResult]:
        """The runs that are compared: the newest of each configuration on each dataset."""
        return [run for configuration in self.configurations for run in configuration.runs.values()]

    @property
    def contenders(self) -> list[GridColumn]:
        """The columns that the user asked to compare."""
        return [column for column in self.columns if not column.is_baseline]

    @property
    def pairs(self) -> list[Pair]:
        """Runs with no split in common make a pair of no splits."""
        return [pair for family in self.families.values() for pair in family.pairs]

    @property
    def paired(self) -> list[Pair]:
        """The pairs that have a split in common."""
        return [pair for pair in self.pairs if pair.difference.n_splits]

    @property
    def paired_tests(self) -> pd.DataFrame:
        """Like a run's comparisons.csv, after a `dataset` column. `p_holm` adjusts over a dataset's whole family."""
        rows = [vars(pair) | vars(pair.difference) | {"p_holm": self.p_holm(pair)} for pair in self.paired]
        return table_of_tests(rows, ["dataset", *COLUMNS["comparisons"]])

    @property
    def paired_file(self) -> pd.DataFrame:
        """The same, where `p_holm` adjusts over the dataset's rows alone, and `p_holm_all` over its whole family."""
        tests = self.paired_tests
        return tests.assign(p_holm=holm_within(tests, "dataset"), p_holm_all=tests["p_holm"])

    def p_holm(self, pair: Pair) -> float:
        return self.families[pair.dataset].p_between(pair.method, pair.baseline)

    @cached_property
    def means(self) -> pd.DataFrame:
        """Mean scores, with a row per dataset. NaN where a cell is missing."""
        means = {each.name: {name: cell.scores.mean() for name, cell in each.cells.items()} for each in self.columns}
        return pd.DataFrame(means, index=list(self.metrics), dtype=float)

    @cached_property
    def ranking(self) -> Ranking | None:
        """None unless two datasets have two columns in common.

        Several contenders are ranked alone. A baseline that is far behind would make equal contenders seem to differ.
        """
        losses = pd.DataFrame({name: as_loss(self.means.loc[name], metric) for name, metric in self.metrics.items()}).T
        without_zero = [name for name, metric in self.metrics.items() if metric.perfect is None]
        if len(self.contenders) < 2:
            return rank_methods(losses, self.baseline, without_zero)
        against = [
            (each.name, baseline.name)
            for each in self.contenders
            for baseline in self.baselines_of(each)
            if not (self.baseline and self.rival) or baseline.holds(self.rival)
        ]
        return rank_methods(losses, self.baseline, without_zero, [each.name for each in self.contenders], against)

    @property
    def rivals_differ(self) -> bool:
        """Whether the runs disagree on the method that their contenders are tested against."""
        return sum(column.is_baseline and column.holds(self.rival) for column in self.columns) > 1

    def rivals_of(self, name: str) -> list[str]:
        """The columns that this contender is tested against first: the user's baseline, or else `select_best`."""
        if self.rival is None:
            return [self.baseline] if self.baseline and self.baseline != name else []
        [column] = [column for column in self.contenders if column.name == name]
        return [each.name for each in self.baselines_of(column) if each.holds(self.rival)]

    def baselines_of(self, column: GridColumn) -> list[GridColumn]:
        """The baselines that come from the same runs as this column."""
        return [each for each in self.columns if each.is_baseline and {*each.configurations} & {*column.configurations}]

    def cells_on(self, dataset: str) -> dict[str, Cell]:
        """By column, without those that have no score there."""
        return {column.name: column.cells[dataset] for column in self.columns if dataset in column.cells}
