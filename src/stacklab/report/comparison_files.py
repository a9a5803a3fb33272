"""A comparison of runs as files: a page to read, and tables and figures for a paper."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.report import comparison_figures, comparison_notes, comparison_tables, trend_figures
from stacklab.report.canvas import house_style, to_pdf, to_svg
from stacklab.report.markup import to_latex, to_markdown
from stacklab.report.page import render
from stacklab.report.run_tables import difference_table
from stacklab.stats import trends
from stacklab.stats.comparison import Comparison
from stacklab.stats.conclusion import conclusion
from stacklab.storage.spreadsheet import write_csv

PAGE = "comparison.html"


@dataclass(frozen=True)
class Layout:
    """How a paper wants its tables and figures. None leaves it to us."""

    digits: int | None = None
    inches: float | None = None
    by: str | None = None
    """A key to draw the score against."""


def write_comparison(comparison: Comparison, folder: Path, layout: Layout | None = None) -> list[Path]:
    """Write every file that has something to show, and return their paths, the page first."""
    files = {folder / name: content for name, content in _contents(comparison, layout or Layout()).items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        replaces_a_comparison = (folder / PAGE).exists()
        for file, content in files.items():
            if isinstance(content, pd.DataFrame):
                write_csv(content, file)
            elif content is not None:
                file.write_bytes(content.encode() if isinstance(content, str) else content)
            elif replaces_a_comparison:  # Its diagram or tests would pass for this one's.
                file.unlink(missing_ok=True)
    except OSError as error:
        raise StacklabError(f"Cannot write the comparison to '{folder}': {error.strerror}.") from error
    return [file for file, content in files.items() if content is not None]


@house_style()
def _contents(comparison: Comparison, layout: Layout) -> dict[str, pd.DataFrame | str | bytes | None]:
    """By file name. None where there is nothing to show."""
    ranking, tests, digits = comparison.ranking, comparison.paired_tests, layout.digits
    main, width = comparison_tables.main_table(comparison, digits), layout.inches and 96 * layout.inches
    baseline, gains = trends.gains(comparison)
    has_gains = gains["dataset"].nunique() > 1
    tables = {
        "table": main,
        "paired": difference_table(tests, ["dataset", "method", "baseline"], digits) if comparison.paired else None,
        "wilcoxon": comparison_tables.wilcoxon_table(ranking, digits) if ranking else None,
        "gains": comparison_tables.gains_table(gains, list(comparison.means)) if has_gains else None,
    }
    figures = {
        "scores": comparison_figures.scores_figure(comparison, width, digits),
        "differences": comparison_figures.differences_figure(comparison, width, digits),
        "critical_difference": comparison_figures.critical_difference_figure(comparison, width),
        "by": None,
    }
    trend = None
    if layout.by == trends.ROWS:
        if not has_gains:
            raise StacklabError(f"--by {trends.ROWS} needs two datasets or more on which {baseline} scores above 0.")
        figures["by"] = trend_figures.gains_figure(baseline, gains, width)
    elif layout.by is not None:
        trend = trends.scores_by(comparison, layout.by)
        figures["by"] = trend_figures.scores_by_figure(comparison, trend, layout.by, width)
    svgs = {name: to_svg(figure) if figure else None for name, figure in figures.items()}
    page = render(
        "comparison.html",
        comparison=comparison,
        conclusion=conclusion(comparison),
        baseline=baseline,
        by=layout.by,
        description=comparison_notes.description(comparison),
        notes=list(comparison_notes.notes(comparison)),
        findings=comparison_notes.ranking_sentences(ranking) if ranking else [],
        tables=tables | {"table": comparison_tables.table_for_a_page(main)},
        svgs=svgs,
    )
    return {
        PAGE: page,
        "table.csv": pd.DataFrame(main.all_rows[1:], columns=main.header),
        "cells.csv": comparison_tables.cell_numbers(comparison),
        "paired.csv": tests,
        "gains.csv": gains if has_gains else None,
        "by.csv": None if trend is None else trend.drop(columns="is_baseline"),
        "ranks.csv": ranking.mean_ranks.rename_axis("configuration").reset_index(name="mean_rank") if ranking else None,
        "wilcoxon.csv": ranking.wilcoxon if ranking else None,
        **{f"{name}.md": to_markdown(table) if table else None for name, table in tables.items()},
        **{f"{name}.tex": to_latex(table) if table else None for name, table in tables.items()},
        **{f"{name}.svg": svg for name, svg in svgs.items()},
        **{f"{name}.pdf": to_pdf(figure) if figure else None for name, figure in figures.items()},
    }
