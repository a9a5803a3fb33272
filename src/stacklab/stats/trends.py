"""A comparison along one axis: scores against a swept key, or gains against the size of the table."""

import math

import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.core.names import SELECT_BEST
from stacklab.stats.comparison import Comparison
from stacklab.stats.gains import Gain, gain_as_share
from stacklab.stats.pairs import pair_of
from stacklab.stats.scores import Cell, as_loss, cell_of
from stacklab.stats.settings import as_overrides, every_setting

ROWS = "rows"
"""The value of `--by` that means the number of training rows."""


def gains(comparison: Comparison) -> tuple[str, pd.DataFrame]:
    """A baseline's name, and each contender's gain in percent of its score, with a 95% interval.

    The contenders on a dataset share one baseline, so that the best score has the largest gain.
    """
    records = []
    for dataset, metric in comparison.metrics.items():
        baselines = _baselines_on(comparison, dataset)
        for column in comparison.contenders if baselines else []:
            cell = None if column.name == comparison.baseline else column.cells.get(dataset)
            if cell and (gain := _gain_over(baselines, cell, metric)):
                rows = round(cell.run.splits["n_train"].mean())
                records.append((dataset, rows, column.name, *(100 * share for share in gain[:3])))
    table = pd.DataFrame(records, columns=["dataset", ROWS, "name", "gain", "ci_low", "ci_high"])
    return comparison.baseline or SELECT_BEST, table.sort_values(ROWS, kind="stable")


def _baselines_on(comparison: Comparison, dataset: str) -> list[Cell]:
    """Each run's version of the baseline, the best first."""
    metric, cells = comparison.metrics[dataset], comparison.cells_on(dataset)
    if comparison.rival is None:
        return [cells[name] for name in cells if name == comparison.baseline]
    runs = (each.runs[dataset] for each in comparison.configurations if dataset in each.runs)
    versions = [cell for run in runs if (cell := cell_of(run, comparison.rival, metric)).scores.size]
    return sorted(versions, key=lambda cell: as_loss(cell.scores, metric).mean())


def _gain_over(baselines: list[Cell], cell: Cell, metric: Metric) -> Gain | None:
    """Over the best baseline that was scored on any of the cell's splits. Other splits would only add their luck."""
    paired = [each for each in baselines if each.by_rows.keys() & cell.by_rows.keys()]
    if not paired:
        level = baselines[0].scores.mean()
        change = (cell.scores.mean() - level) * (1 if metric.higher_is_better else -1)
        return Gain(change / level, math.nan, math.nan, is_share=True) if level > 0 else None
    best = next((each for each in paired if each.run is cell.run and each.equals(paired[0])), paired[0])
    return gain_as_share(pair_of("", metric, "", cell, "", best).difference)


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
