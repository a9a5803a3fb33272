"""Offline pages. Everything in HTML is escaped except the SVG, which escapes its own text."""

from pathlib import Path
from typing import Any

import jinja2
import yaml

from stacklab.report import decision, run_notes, run_tables, validation
from stacklab.report.markup import markdown_text, to_markdown
from stacklab.report.table import Bold
from stacklab.report.verdict import outcome
from stacklab.stats.weights import has_weights_per_class
from stacklab.storage.exports import ExportedRun
from stacklab.storage.ownership import sealed
from stacklab.storage.tables import RunResult

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("stacklab.report"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.tests["bold"] = lambda cell: isinstance(cell, Bold)


def _drawn(chart: Any) -> str:
    """A chart is a matplotlib figure, or else it names the template that lays it out."""
    from stacklab.report.canvas import to_svg

    is_laid_out = hasattr(chart, "template")
    return _TEMPLATES.get_template(chart.template).render(chart=chart) if is_laid_out else to_svg(chart)


_TEMPLATES.filters |= {"text": markdown_text, "table": to_markdown, "drawn": _drawn}


def render(template: str, **values: object) -> str:
    """Fill one of the files in templates/."""
    return sealed(_TEMPLATES.get_template(template).render(values))


def render_report(result: RunResult) -> str:
    """report.html. Its template asks for each table and figure where it shows it."""
    # These load matplotlib.
    from stacklab.report import canvas, diagnostic_figures, parameters, score_figures, task_figures

    with canvas.house_style():
        return render(
            "run.html" if result.side == "test" else "fit.html",
            result=result,
            verdict=outcome(result),
            parameters=parameters,
            has_weights_per_class=has_weights_per_class(result),
            run_notes=run_notes,
            decision=decision,
            config=yaml.safe_dump(result.config, sort_keys=False, allow_unicode=True),
            run_tables=run_tables,
            validation=validation,
            score_figures=score_figures,
            diagnostic_figures=diagnostic_figures,
            task_figures=task_figures,
        )


def render_summary(result: RunResult) -> str:
    """A piece of HTML for a notebook."""
    return render("summary.html", result=result, verdict=outcome(result), run_tables=run_tables)


def render_export_page(runs: list[RunResult], entries: list[ExportedRun], folder: Path) -> str:
    """The README of an exported folder."""
    pairs = list(zip(runs, entries, strict=True))
    return render("export.md", runs=pairs, folder=folder, verdict=outcome, run_tables=run_tables)
