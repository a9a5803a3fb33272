"""A comparison of runs as files: a page to read, and tables and figures for a paper."""

from pathlib import Path

import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.report import comparison_figures, comparison_notes, comparison_tables
from stacklab.report.canvas import house_style, to_pdf, to_svg
from stacklab.report.markup import to_latex, to_markdown
from stacklab.report.page import render
from stacklab.report.run_tables import difference_table
from stacklab.stats.comparison import Comparison
from stacklab.storage.spreadsheet import write_csv

PAGE = "comparison.html"


def write_comparison(comparison: Comparison, folder: Path) -> list[Path]:
    """Write every file that has something to show, and return their paths, the page first."""
    files = {folder / name: content for name, content in _contents(comparison).items()}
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
def _contents(comparison: Comparison) -> dict[str, pd.DataFrame | str | bytes | None]:
    """By file name. None where there is nothing to show."""
    ranking, tests, main = comparison.ranking, comparison.paired_tests, comparison_tables.main_table(comparison)
    tables = {
        "table": main,
        "paired": difference_table(tests, ["dataset", "method", "baseline"]) if comparison.paired else None,
        "wilcoxon": comparison_tables.wilcoxon_table(ranking) if ranking else None,
    }
    figures = {
        "scores": comparison_figures.scores_figure(comparison),
        "differences": comparison_figures.differences_figure(comparison),
        "critical_difference": comparison_figures.critical_difference_figure(comparison),
    }
    svgs = {name: to_svg(figure) if figure else None for name, figure in figures.items()}
    page = render(
        "comparison.html",
        comparison=comparison,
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
        "ranks.csv": ranking.mean_ranks.rename_axis("configuration").reset_index(name="mean_rank") if ranking else None,
        "wilcoxon.csv": ranking.wilcoxon if ranking else None,
        **{f"{name}.md": to_markdown(table) if table else None for name, table in tables.items()},
        **{f"{name}.tex": to_latex(table) if table else None for name, table in tables.items()},
        **{f"{name}.svg": svg for name, svg in svgs.items()},
        **{f"{name}.pdf": to_pdf(figure) if figure else None for name, figure in figures.items()},
    }
