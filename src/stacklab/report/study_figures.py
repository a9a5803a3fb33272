"""The figures of a comparison of runs."""

from collections import defaultdict

from stacklab.report.drawing.critical_difference import critical_difference_diagram
from stacklab.report.drawing.row_chart import Row, RowGroup, row_chart
from stacklab.report.html import Figure
from stacklab.report.run_tables import direction, gain_side, metric_label
from stacklab.report.score_figures import DOTS_AND_BARS, KIND_COLOURS, difference_group
from stacklab.stats.grid import Cell
from stacklab.stats.inference import estimate_mean, overlap_of
from stacklab.stats.numbers import decimals_for, with_interval
from stacklab.stats.paired import PairedDifference
from stacklab.stats.scores import on_test_rows
from stacklab.stats.study import Study


def scores_figure(study: Study) -> Figure | None:
    groups = [_score_group(study, dataset) for dataset in study.metrics if study.cells_on(dataset)]
    caption = f"Configurations are blue and baselines orange. {DOTS_AND_BARS}"
    return Figure(row_chart(*groups), caption) if groups else None


def _score_group(study: Study, dataset: str) -> RowGroup:
    metric, cells, colours = on_test_rows(study.metrics[dataset].name), study.cells_on(dataset), _colours(study)
    decimals = decimals_for(cell.scores.mean() for cell in cells.values())
    rows = [_score_row(name, cell, colours[name], decimals) for name, cell in cells.items()]
    return RowGroup(rows, f"{metric_label(metric)} ({direction(metric)})", dataset, crop_wild_values=True)


def _score_row(name: str, cell: Cell, colour: str, decimals: int) -> Row:
    overlap = overlap_of(cell.run.splits, cell.scores.index, cell.run.manifest.independent_splits)
    estimate = estimate_mean(cell.scores.to_numpy(), overlap)
    bounds = (estimate.ci_low, estimate.ci_high)
    return Row(name, cell.scores, colour, with_interval(estimate.mean, *bounds, decimals), bounds)


def differences_figure(study: Study) -> Figure | None:
    panels: dict[tuple[str, str], dict[str, PairedDifference]] = defaultdict(dict)
    for pair in study.paired:
        panels[pair.dataset, pair.baseline][pair.method] = pair.difference
    groups = []
    for (dataset, baseline), differences in panels.items():
        metric = on_test_rows(study.metrics[dataset].name)
        axis_title = f"difference in {metric_label(metric)} ({gain_side(metric)} is better)"
        groups.append(difference_group(differences, axis_title, f"{dataset}: against {baseline}"))
    caption = f"Green: better. Orange: worse. Grey: no difference is shown. {DOTS_AND_BARS}"
    return Figure(row_chart(*groups), caption) if groups else None


def critical_difference_figure(study: Study) -> Figure | None:
    if study.ranking is None:
        return None
    caption = (
        f"Mean ranks over {len(study.ranking.datasets)} datasets; 1 is best. A black bar joins methods that are within "
        "Nemenyi's critical difference (CD) at 5%, or all of them if Friedman's test shows no difference."
    )
    return Figure(critical_difference_diagram(study.ranking, _colours(study)), caption)


def _colours(study: Study) -> dict[str, str]:
    return {column.name: KIND_COLOURS["baseline" if column.is_baseline else "stack"] for column in study.columns}
