"""A comparison of runs as files: a page to read, and tables and figures for a paper."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.report import study_figures, study_notes, study_tables
from stacklab.report.drawing.pdf import write_pdf
from stacklab.report.drawing.svg import to_svg
from stacklab.report.html import Figure, render
from stacklab.report.markup import to_latex, to_markdown
from stacklab.report.table import Table, table_width
from stacklab.stats.study import Study
from stacklab.storage.spreadsheet import write_csv

PAGE = "comparison.html"
_WIDEST_TABLE = 130
"""In characters. A wider one is turned on its side, if that helps."""
_OPTIONAL_FILES = {
    "ranks": ("csv",),
    **dict.fromkeys(["paired", "wilcoxon"], ("csv", "md", "tex")),
    **dict.fromkeys(["scores", "differences", "critical_difference"], ("svg", "pdf")),
}


def write_study(study: Study, folder: Path) -> list[Path]:
    """Write every file that has something to show, and return their paths, the page first."""
    tables = {
        "table": study_tables.main_table(study),
        "paired": study_tables.paired_table(study) if study.paired else None,
        "wilcoxon": study_tables.wilcoxon_table(study.ranking) if study.ranking else None,
    }
    figures = {
        "scores": study_figures.scores_figure(study),
        "differences": study_figures.differences_figure(study),
        "critical_difference": study_figures.critical_difference_figure(study),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_earlier_comparison(folder)
        return [
            _write_text(folder / PAGE, _page(study, tables, figures)),
            *_write_numbers(study, folder),
            *(file for name, table in tables.items() if table for file in _write_table(table, folder / name)),
            *(file for name, figure in figures.items() if figure for file in _write_figure(figure, folder / name)),
        ]
    except OSError as error:
        raise StacklabError(f"Cannot write the comparison to '{folder}': {error.strerror}.") from error


def _remove_earlier_comparison(folder: Path) -> None:
    """Its diagram or tests would pass for those of a comparison that has none."""
    if (folder / PAGE).exists():
        for stem, suffixes in _OPTIONAL_FILES.items():
            for suffix in suffixes:
                (folder / f"{stem}.{suffix}").unlink(missing_ok=True)


def _page(study: Study, tables: dict[str, Table | None], figures: dict[str, Figure | None]) -> str:
    main_table = study_tables.main_table(study)
    if table_width(main_table) > _WIDEST_TABLE:
        main_table = min(main_table, study_tables.table_by_configuration(study), key=table_width)
    return render(
        "study.html",
        description=study_notes.description(study),
        notes=study_notes.notes(study),
        findings=study_notes.ranking_sentences(study.ranking) if study.ranking else [],
        main_table=main_table,
        tables=tables,
        figures=figures,
        runs=study_tables.runs_table(study),
    )


def _write_numbers(study: Study, folder: Path) -> Iterator[Path]:
    main = study_tables.main_table(study)
    tables = {
        "table": pd.DataFrame(main.all_rows[1:], columns=main.header),
        "cells": study_tables.cell_numbers(study),
        "paired": study.comparisons,
    }
    if study.ranking:
        tables["ranks"] = study.ranking.mean_ranks.rename_axis("configuration").reset_index(name="mean_rank")
        tables["wilcoxon"] = study.ranking.wilcoxon
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
        yield folder / f"{name}.csv"


def _write_table(table: Table, stem: Path) -> Iterator[Path]:
    yield _write_text(stem.with_suffix(".md"), to_markdown(table))
    yield _write_text(stem.with_suffix(".tex"), to_latex(table))


def _write_figure(figure: Figure, stem: Path) -> Iterator[Path]:
    yield _write_text(stem.with_suffix(".svg"), to_svg(figure.drawing))
    write_pdf(figure.drawing, stem.with_suffix(".pdf"))
    yield stem.with_suffix(".pdf")


def _write_text(file: Path, text: str) -> Path:
    file.write_text(text, "utf-8")
    return file
