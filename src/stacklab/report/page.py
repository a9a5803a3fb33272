"""report.html: one run on one offline page."""

import yaml

from stacklab.report import diagnostic_figures, run_tables, score_figures
from stacklab.report.html import render
from stacklab.stats.verdict import verdict
from stacklab.storage.tables import RunResult


def render_report(result: RunResult) -> str:
    return render(
        "run.html",
        manifest=result.manifest,
        description=run_tables.run_description(result),
        n_splits=len(result.splits),
        verdict=verdict(result),
        scores=score_figures.scores_figure(result),
        every_metric=run_tables.every_metric_table(result),
        by_split=run_tables.split_table(result),
        differences=score_figures.differences_figure(result),
        comparisons=run_tables.comparison_table(result),
        contributions=score_figures.contributions_figure(result),
        weights=score_figures.weights_figure(result),
        correlation=diagnostic_figures.correlation_figure(result),
        predictions=diagnostic_figures.prediction_figures(result),
        tuning=diagnostic_figures.tuning_figure(result),
        time=score_figures.time_figure(result),
        failures=run_tables.failure_table(result),
        provenance=run_tables.provenance_table(result),
        config=yaml.safe_dump(result.config, sort_keys=False, allow_unicode=True),
    )
