"""A comparison along one axis: scores against a swept key, or gains against the size of the table."""

import pandas as pd

from stacklab.core.names import SELECT_BEST
from stacklab.stats.comparison import Comparison
from stacklab.stats.scores import cell_of
from stacklab.stats.settings import as_overrides, every_setting

ROWS = "rows"
"""The value of `--by` that means the number of training rows."""


def gains(comparison: Comparison) -> tuple[str, pd.DataFrame]:
    """A baseline's name, and each contender's gain in percent of its score: `dataset, rows, name, gain`."""
    rival = next((each for each in comparison.columns if each.name == comparison.baseline), None)
    records = []
    for column in (each for each in comparison.contenders if each is not rival):
        for dataset, cell in column.cells.items():
            metric = comparison.metrics[dataset]
            own_run = cell_of(cell.run, comparison.baseline or SELECT_BEST, metric)
            theirs = rival.cells.get(dataset) if rival else own_run
            if theirs and (level := theirs.scores.mean()) > 0:
                gain = 100 * (cell.scores.mean() / level - 1) * (1 if metric.higher_is_better else -1)
                records.append((dataset, round(cell.run.splits["n_train"].mean()), column.name, gain))
    table = pd.DataFrame(records, columns=["dataset", ROWS, "name", "gain"]).sort_values(ROWS, kind="stable")
    return comparison.baseline or SELECT_BEST, table


def scores_by(comparison: Comparison, key: str) -> pd.DataFrame:
    """`dataset, line, value, mean, ci_low, ci_high`. A line joins the runs that differ in that key alone."""
    settings = {id(run): every_setting(run) for run in comparison.runs}
    by_name = {each.name: each for each in comparison.configurations}
    follows_meta = key == "meta"
    records = []
    for column in comparison.columns:
        for configuration in (by_name[name] for name in column.configurations):
            others = as_overrides({name: value for name, value in configuration.settings.items() if name != key})
            for dataset, run in configuration.runs.items():
                if dataset in column.cells and key in settings[id(run)]:
                    cell = cell_of(run, column.cells[dataset].method, comparison.metrics[dataset])
                    method = "stack" if follows_meta and cell.method == run.manifest.headline else cell.method
                    mean, _, low, high, _ = cell.estimate
                    line = f"{method} ({others})" if others else method
                    records.append((dataset, line, settings[id(run)][key], mean, low, high, column.is_baseline))
    columns = ["dataset", "line", "value", "mean", "ci_low", "ci_high", "is_baseline"]
    return pd.DataFrame(records, columns=columns).dropna(subset="mean").drop_duplicates(columns[:3])
