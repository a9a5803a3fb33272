"""The tables that a validation asks for: every score with its interval, and the scores in each subgroup."""

import pandas as pd

from stacklab.core.names import SELECT_BEST
from stacklab.report.numbers import decimals_for, interval, number
from stacklab.report.table import TextTable
from stacklab.storage.tables import RunResult

TOO_SMALL = "too few"


def interval_table(result: RunResult, *, with_baseline: bool = True) -> TextTable | None:
    """For a run of one split: a row for each metric, with the headline's score and that of `select_best`."""
    if len(result.splits) > 1 or result.summary["ci_low"].isna().all():
        return None
    methods, summary = [result.manifest.headline, SELECT_BEST], result.summary.set_index(["metric", "method"])
    rows = []
    for metric in result.manifest.metrics.values():
        own = summary.loc[f"test_{metric.name}"].loc[methods]
        decimals = decimals_for(own["mean"], digits=3)
        cells = [(number(row.mean, decimals), interval(row.ci_low, row.ci_high, decimals)) for row in own.itertuples()]
        rows.append([f"test {metric.label}", *cells[0], *cells[1]])
    header, shown = ["metric", methods[0], "95% interval", methods[1], "95% interval"], 5 if with_baseline else 3
    return TextTable(header[:shown], [row[:shown] for row in rows])


def subgroup_table(result: RunResult, *, every_metric: bool = True) -> TextTable | None:
    """The headline's mean scores in each subgroup, and beside them that of `select_best` on the run's metric."""
    if result.subgroups.empty:
        return None
    manifest, scores = result.manifest, result.subgroups
    main = manifest.metrics[manifest.metric]
    shown = [(manifest.headline, main), (SELECT_BEST, main)]
    shown += [(manifest.headline, each) for each in manifest.metrics.values() if every_metric and each is not main]
    sizes = scores.drop_duplicates(["split", "column", "level"]).groupby(["column", "level"], sort=False)["n"]
    sizes = sizes.sum() / len(result.splits)
    columns = {"test rows": [f"{size:,.0f}" if size >= 1 else "<1" for size in sizes]}
    for method, metric in shown:
        own = scores[(scores["method"] == method) & (scores["metric"] == f"test_{metric.name}")]
        by_level = own.groupby(["column", "level"], sort=False)["value"]
        means, counts = by_level.mean().reindex(sizes.index), by_level.count().reindex(sizes.index, fill_value=0)
        title = metric.label if method == manifest.headline else f"{metric.label} of {method}"
        columns[title] = _cells(means, counts, len(result.splits))
    rows = [[*key, *cells] for key, *cells in zip(sizes.index, *columns.values(), strict=True)]
    return TextTable(["column", "value", *columns], rows, text_columns=2)


def _cells(means: pd.Series, counts: pd.Series, splits: int) -> list[str]:
    decimals = decimals_for(means, digits=3)
    return [
        number(mean, decimals) + (f" ({count} of {splits})" if count < splits else "") if count else TOO_SMALL
        for mean, count in zip(means, counts, strict=True)
    ]
