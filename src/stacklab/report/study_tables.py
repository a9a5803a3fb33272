"""The tables of a comparison of runs."""

import math

import pandas as pd

from stacklab.report.run_tables import best_in_bold, coverage, difference_table, mean_and_sd
from stacklab.report.table import Table
from stacklab.stats.grid import Cell
from stacklab.stats.numbers import MISSING, decimals_for, number, p_value
from stacklab.stats.ranking import Ranking
from stacklab.stats.scores import on_test_rows
from stacklab.stats.study import Study, mean_scores


def main_table(study: Study) -> Table:
    """Datasets by configurations: mean ± sd, the best of a row in bold, and a last row of ranks."""
    means = mean_scores(study.columns, list(study.metrics))
    rows = []
    for dataset, metric in study.metrics.items():
        cells, decimals = study.cells_on(dataset), decimals_for(means.loc[dataset])
        texts = [_cell_text(cells[name], decimals) if name in cells else MISSING for name in means.columns]
        rows.append([dataset, metric.label, *best_in_bold(texts, means.loc[dataset], on_test_rows(metric.name))])
    footer = None
    if study.ranking:
        footer = ["mean rank", "", *(number(study.ranking.mean_ranks.get(name, math.nan), 2) for name in means.columns)]
    return Table(["dataset", "metric", *means.columns], rows, text_columns=2, footer=footer)


def table_by_configuration(study: Study) -> Table:
    """The main table on its side, where long names have room."""
    table = main_table(study)
    _, _, *rows = (list(column) for column in zip(*table.all_rows, strict=True))
    titles = [f"{dataset} ({metric})" if metric else dataset for dataset, metric, *_ in table.all_rows[1:]]
    return Table(["configuration", *titles], rows)


def _cell_text(cell: Cell, decimals: int) -> str:
    return mean_and_sd(cell.scores.mean(), cell.scores.std(), decimals) + coverage(
        len(cell.scores), len(cell.run.splits)
    )


def paired_table(study: Study) -> Table:
    return difference_table(study.comparisons, ["dataset", "method", "baseline"])


def wilcoxon_table(ranking: Ranking) -> Table:
    rows = [
        [
            *(test.method, test.baseline, number(test.loss_ratio, 3)),
            *(p_value(test.p_value), p_value(test.p_holm), f"{test.wins}-{test.ties}-{test.losses}"),
        ]
        for test in ranking.wilcoxon.sort_values("p_value", kind="stable").itertuples()
    ]
    return Table(["method", "baseline", "loss ratio", "p", "Holm p", "W-T-L"], rows, text_columns=2)


def runs_table(study: Study) -> Table:
    rows = [
        [dataset, configuration.name, run.manifest.name, run.run_id]
        for configuration in study.configurations
        for dataset, run in configuration.runs.items()
    ]
    return Table(["dataset", "configuration", "run", "id"], rows, text_columns=4)


def cell_numbers(study: Study) -> pd.DataFrame:
    """The main table in full precision, with a row per cell. A missing cell has a row with no splits."""
    rows = []
    for dataset, metric in study.metrics.items():
        for column in study.columns:
            row = {"dataset": dataset, "configuration": column.name, "metric": on_test_rows(metric.name), "n_splits": 0}
            if cell := column.cells.get(dataset):
                row |= {"method": cell.method, "mean": cell.scores.mean(), "sd": cell.scores.std()}
                row |= {"n_splits": len(cell.scores), "run_id": cell.run.run_id}
            rows.append(row)
    return pd.DataFrame(
        rows, columns=["dataset", "configuration", "method", "metric", "mean", "sd", "n_splits", "run_id"]
    )
