"""Runs laid out as datasets by configurations."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.stats.scores import Cell, cell_of, keys_of_splits
from stacklab.stats.settings import FlatSettings, as_overrides, dataset_settings, distinguishing_settings
from stacklab.storage.tables import RunResult


@dataclass(frozen=True)
class ConfigurationRuns:
    """The runs that agree in the settings that name a configuration."""

    name: str
    settings: FlatSettings
    runs: dict[str, RunResult]
    """By dataset, the newest run."""


def scores_on_splits_of(cell: Cell, other: Cell) -> pd.Series:
    """The scores of `cell` on the splits that hold the same rows in both runs, under the split names of `other`."""
    ours, theirs = cell.by_rows, keys_of_splits(other.run)
    return pd.Series({split: ours[key] for split, key in theirs.items() if key in ours}, dtype=float)


def have_same_splits(runs: Iterable[RunResult]) -> bool:
    return len({frozenset(keys_of_splits(run).values()) for run in runs}) <= 1


@dataclass(frozen=True)
class GridColumn:
    """The scores of a configuration, or of a baseline, on each dataset."""

    name: str
    cells: dict[str, Cell]
    """By dataset. A missing cell has no entry."""
    configurations: tuple[str, ...]
    """The names of the configurations whose runs the scores come from."""
    is_baseline: bool = False

    def holds(self, method: str | None) -> bool:
        return any(cell.method == method for cell in self.cells.values())


def name_datasets(results: Sequence[RunResult]) -> dict[str, str]:
    """A unique name for each table, keyed by the table's fingerprint."""
    first_runs: dict[str, RunResult] = {}
    for result in results:
        first_runs.setdefault(result.manifest.table_fingerprint, result)
    names = {}
    for table, result in first_runs.items():
        namesakes = {key: run for key, run in first_runs.items() if run.manifest.dataset == result.manifest.dataset}
        details = dict(zip(namesakes, map(as_overrides, dataset_settings(list(namesakes.values()))), strict=True))
        detail = details[table] if Counter(details.values())[details[table]] == 1 else table[:8]
        names[table] = f"{result.manifest.dataset} ({detail})" if detail else result.manifest.dataset
    return names


def find_configurations(
    results: Sequence[RunResult], datasets: dict[str, str], method: str | None
) -> list[ConfigurationRuns]:
    """Group the runs into configurations, in the order in which they were first run."""
    headlines = {result.manifest.headline for result in results}
    unnamed = method or (headlines.pop() if len(headlines) == 1 else "stack")
    named = distinguishing_settings(results)
    configurations: dict[str, ConfigurationRuns] = {}
    for result, settings in zip(results, named, strict=True):
        name = as_overrides(settings) or ("default" if any(named) else unnamed)
        configuration = configurations.setdefault(name, ConfigurationRuns(name, settings, {}))
        configuration.runs[datasets[result.manifest.table_fingerprint]] = result
    return list(configurations.values())


def cells_of(configuration: ConfigurationRuns, method: str | None, metrics: dict[str, Metric]) -> dict[str, Cell]:
    """The scores of `method`, or else of each run's headline, on the datasets where there are any."""
    return {
        dataset: cell
        for dataset, run in configuration.runs.items()
        if (cell := cell_of(run, method or run.manifest.headline, metrics[dataset])).scores.size
    }


def method_columns(
    configurations: list[ConfigurationRuns], method: str, metrics: dict[str, Metric], *, is_baseline: bool
) -> list[GridColumn]:
    """The columns of one method. Configurations that give it the same scores share a column."""
    groups: list[tuple[list[ConfigurationRuns], dict[str, Cell]]] = []
    for configuration in configurations:
        cells = cells_of(configuration, method, metrics)
        if cells and (group := next((group for group in groups if _agree(group[1], cells)), None)):
            group[0].append(configuration)
            group[1].update(cells)
        elif cells:
            groups.append(([configuration], cells))
    names = [_group_name(sharers, [others for others, _ in groups]) for sharers, _ in groups]
    names = [method] if len(groups) == 1 else [f"{method} ({name})" for name in names]
    return [
        GridColumn(name, cells, tuple(each.name for each in sharers), is_baseline)
        for name, (sharers, cells) in zip(names, groups, strict=True)
    ]


def _agree(first: dict[str, Cell], second: dict[str, Cell]) -> bool:
    return all(first[dataset].equals(second[dataset]) for dataset in first.keys() & second.keys())


def _group_name(group: list[ConfigurationRuns], groups: list[list[ConfigurationRuns]]) -> str:
    """The settings that a group has in common, if no other group has them too; otherwise its first configuration."""
    common = dict(pair for pair in group[0].settings.items() if all(pair in each.settings.items() for each in group))
    is_shared = any(common.items() <= each.settings.items() for other in groups if other is not group for each in other)
    first = f"{group[0].name}, and others" if len(group) > 1 else group[0].name
    return first if is_shared else as_overrides(common)
