"""A run's figures of its predictions, and its tables of scores, as files for a paper."""

import re
from collections.abc import Iterator
from pathlib import Path

from stacklab.report.canvas import house_style, to_pdf, to_svg
from stacklab.report.folders import write_folder
from stacklab.report.heatmap import Heatmap
from stacklab.report.markup import to_latex, to_markdown
from stacklab.report.run_tables import every_metric_table
from stacklab.report.task_figures import task_sections
from stacklab.report.validation import interval_table, subgroup_table
from stacklab.storage.ownership import OutputFolder
from stacklab.storage.tables import RunResult


def write_paper_files(result: RunResult, folder: Path) -> list[str]:
    """They replace those of an earlier call. Returns their names."""
    with house_style():
        contents = dict(_contents(result))
    write_folder(OutputFolder(folder, "figures", lambda _: iter(())), contents)
    return list(contents)


def _contents(result: RunResult) -> Iterator[tuple[str, str | bytes]]:
    tables = {"scores": interval_table(result) or every_metric_table(result), "subgroups": subgroup_table(result)}
    for name, table in tables.items():
        if table is not None:
            yield from ((f"{name}.md", to_markdown(table)), (f"{name}.tex", to_latex(table)))
    for heading, panels in task_sections(result):
        figures = [each.figure() if isinstance(each, Heatmap) else each for each in (panels.figures if panels else [])]
        for number, figure in enumerate(figures, 1):
            name = re.sub(r"\W+", "_", heading.lower()) + (f"_{number}" if len(figures) > 1 else "")
            yield from ((f"{name}.svg", to_svg(figure)), (f"{name}.pdf", to_pdf(figure)))
