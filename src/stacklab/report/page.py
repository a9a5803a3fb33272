"""Offline pages. Everything in HTML is escaped except the SVG, which escapes its own text."""

import shlex
from pathlib import Path

import jinja2
import yaml

from stacklab.report import run_tables, validation
from stacklab.report.markup import markdown_text, to_markdown
from stacklab.report.run_notes import budget_note, edge_warnings, tuning_note
from stacklab.report.table import Bold, one_line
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
_TEMPLATES.filters |= {"text": markdown_text, "table": to_markdown}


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
            budget=budget_note(result),
            tuning_note=tuning_note(result),
            edge_warnings=edge_warnings(result),
            config=yaml.safe_dump(result.config, sort_keys=False, allow_unicode=True),
            run_tables=run_tables,
            validation=validation,
            score_figures=score_figures,
            diagnostic_figures=diagnostic_figures,
            task_figures=task_figures,
            to_svgs=lambda figures: [canvas.to_svg(figure) for figure in figures if figure],
        )


def render_summary(result: RunResult) -> str:
    """A piece of HTML for a notebook."""
    return render("summary.html", result=result, verdict=outcome(result), run_tables=run_tables)


def render_export_page(runs: list[RunResult], entries: list[ExportedRun], folder: Path, lacking: list[str]) -> str:
    """The README of an exported folder. `lacking` has the keys of the input files that were left out."""
    pairs = list(zip(runs, entries, strict=True))
    needed = [shlex.quote(f"{one_line(key)}=FILE") for key in lacking]
    return render("export.md", runs=pairs, folder=folder, needed=needed, verdict=outcome, run_tables=run_tables)
