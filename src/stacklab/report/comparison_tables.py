"""The tables of a comparison of runs."""

import math

import pandas as pd

from stacklab.report.numbers import MISSING, decimals_for, number
from stacklab.report.run_tables import best_in_bold, mean_and_sd, tested_table
from stacklab.report.table import TextTable, table_width
from stacklab.stats.comparison import Comparison
from stacklab.stats.ranking import Ranking

_WIDEST_TABLE = 130
"""In characters."""


def main_table(comparison: Comparison, digits: int | None = None) -> TextTable:
    """Datasets by configurations: mean ± sd, the best of a row in bold, and a last row of ranks."""
    means, rows = comparison.means, []
    for dataset, metric in comparison.metrics.items():
        cells, decimals = comparison.cells_on(dataset), decimals_for(means.loc[dataset]) if digits is None else digits
        texts = [mean_and_sd(cells[name], decimals) if name in cells else MISSING for name in means.columns]
        rows.append([dataset, metric.label, *best_in_bold(texts, means.loc[dataset], metric)])
    footer = None
    if comparison.ranking:
        footer = [
            "mean rank",
            "",
            *(number(comparison.ranking.mean_ranks.get(name, math.nan), 2) for name in means.columns),
        ]
    return TextTable(["dataset", "metric", *means.columns], rows, text_columns=2, footer=footer)


def table_by_configuration(table: TextTable) -> TextTable:
    """The main table transposed, so that long names have room."""
    _, _, *rows = (list(column) for column in zip(*table.all_rows, strict=True))
    titles = [f"{dataset} ({metric})" if metric else dataset for dataset, metric, *_ in table.all_rows[1:]]
    return TextTable(["configuration", *titles], rows)


def table_for_a_page(main: TextTable) -> TextTable:
    """The main table, transposed if it is too wide and that makes it narrower."""
    return main if table_width(main) <= _WIDEST_TABLE else min(main, table_by_configuration(main), key=table_width)


def gains_table(gains: pd.DataFrame, names: list[str]) -> TextTable:
    """The gains in percent, with the datasets in order of size."""
    table = gains.pivot(index="dataset", columns="name", values="gain").reindex(gains["dataset"].unique())
    table, sizes = table[[name for name in names if name in table]], gains.groupby("dataset")["rows"].max()
    rows = [[name, f"{sizes[name]:,}", *map(_percent, row)] for name, row in table.iterrows()]
    return TextTable(["dataset", "training rows", *table], rows, footer=["median", "", *map(_percent, table.median())])


def _percent(value: float) -> str:
    return MISSING if math.isnan(value) else f"{value:+z.1f}%".replace("+0.0%", "0.0%")


def wilcoxon_table(ranking: Ranking, digits: int | None = None) -> TextTable:
    """The smallest p-values first. If Holm's adjustment was made in two families, a column says which."""
    tests = ranking.wilcoxon.sort_values(["family", "p_value"], ascending=[False, True], kind="stable")
    columns = {name: list(tests[name]) for name in ("method", "baseline")}
    if tests["family"].nunique() > 1:
        columns["Holm family"] = list(tests["family"])
    ratios = [number(ratio, 3 if digits is None else digits) for ratio in tests["loss_ratio"]]
    return tested_table(columns | {"loss ratio": ratios}, tests, len(columns))


def cell_numbers(comparison: Comparison) -> pd.DataFrame:
    """The main table in full precision, with a row per cell. A missing cell has a row with no splits."""
    rows = []
    for dataset, metric in comparison.metrics.items():
        for column in comparison.columns:
            row = {"dataset": dataset, "configuration": column.name, "metric": f"test_{metric.name}", "n_splits": 0}
            if cell := column.cells.get(dataset):
                row |= {"method": cell.method, "mean": cell.scores.mean(), "sd": cell.scores.std()}
                row |= {"n_splits": len(cell.scores), "run_id": cell.run.run_id}
            rows.append(row)
    columns = ["dataset", "configuration", "method", "metric", "mean", "sd", "n_splits", "run_id"]
    return pd.DataFrame(rows, columns=columns)
