"""A comparison of runs as files: a page to read, and tables and figures for a paper."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Self

import pandas as pd
from matplotlib.figure import Figure

from stacklab.core.errors import StacklabError
from stacklab.report import comparison_figures, comparison_notes, comparison_tables, trend_figures
from stacklab.report.canvas import house_style, to_pdf, to_svg
from stacklab.report.conclusion import conclusion
from stacklab.report.folders import Content, write_folder
from stacklab.report.gain_figure import gain_figure
from stacklab.report.markup import to_latex, to_markdown
from stacklab.report.page import render
from stacklab.report.row_figure import row_figure
from stacklab.report.run_tables import difference_table
from stacklab.report.selection import check_swept
from stacklab.stats import trends
from stacklab.stats.comparison import Comparison
from stacklab.storage.ownership import OutputFolder, is_own_page, written_with

PAGE = "comparison.html"
_TABLES, _FIGURES = "(table|paired|wilcoxon|gains)", "(scores|differences|critical_difference|by)"
_FORMS = {
    r"(table|cells|paired|gains|by|ranks|wilcoxon)\.csv": rb"(dataset|configuration|method),.*\n([^,\n]*,.*\n)*",
    rf"{_TABLES}\.md": rb"\| (dataset|method) \|.*\n(\|.*\|\r?\n)+",
    rf"{_TABLES}\.tex": rb"(?s)% Needs \\usepackage\{booktabs\}\s.*\\end\{tabular\}\s+",
    rf"{_FIGURES}\.svg": rb'(?s)<svg [^>]*(role="img"|font-family="Helvetica, Arial, Liberation Sans).*</svg>\s*',
    rf"{_FIGURES}\.pdf": rb"(?s)(?!.*/CreationDate)%PDF.*Matplotlib pdf backend.*%%EOF\s*",
}
"""For each pattern of file names, a pattern that the content of such a file matches."""


@dataclass(frozen=True)
class Layout:
    """How to lay out tables and figures for a paper. None means the default."""

    digits: int | None = None
    inches: float | None = None
    by: str | None = None
    """A key to draw the score against."""


@dataclass(frozen=True)
class TwoWidths:
    """A figure that is drawn twice, of which the page shows the one that fits."""

    narrow: Figure
    wide: Figure
    NARROW: ClassVar = 340
    WIDE: ClassVar = 650
    template: ClassVar = "two_widths.html"

    @classmethod
    def of(cls, draw: Callable[[float], Figure]) -> Self:
        return cls(draw(cls.NARROW), draw(cls.WIDE))


def write_comparison(comparison: Comparison, folder: Path, layout: Layout | None = None) -> list[Path]:
    """Write every file that has something to show, in place of any earlier comparison. The page's path is first."""
    contents = {name: each for name, each in _contents(comparison, layout or Layout()).items() if each is not None}
    output = OutputFolder(folder, "comparison", _recognised)
    write_folder(output, contents)
    return [*(folder / name for name in contents), output.record]


def _recognised(folder: Path) -> Iterator[Path]:
    """The files that came with the folder's page, and still have the form that stacklab gives them."""
    if not is_own_page(page := folder / PAGE):
        return
    yield page
    for file in written_with(page, folder.iterdir()):
        if any(
            re.fullmatch(name, file.name) and re.fullmatch(form, file.read_bytes()) for name, form in _FORMS.items()
        ):
            yield file


@house_style()
def _contents(comparison: Comparison, layout: Layout) -> dict[str, Content | None]:
    """The content of each file, by name. It is None if there is nothing to show."""
    ranking, tests, digits = comparison.ranking, comparison.paired_tests, layout.digits
    main, width = comparison_tables.main_table(comparison, digits), layout.inches and 96 * layout.inches
    baseline, gains = trends.gains(comparison)
    baseline = f"the best {baseline}" if comparison.rivals_differ else baseline
    has_gains = gains["dataset"].nunique() > 1
    tables = {
        "table": main,
        "paired": difference_table(tests, ["dataset", "method", "baseline"], digits) if comparison.paired else None,
        "wilcoxon": comparison_tables.wilcoxon_table(ranking, digits) if ranking else None,
        "gains": comparison_tables.gains_table(gains, list(comparison.means)) if has_gains else None,
    }
    charts = {
        "scores": comparison_figures.scores_chart(comparison, digits),
        "differences": comparison_figures.differences_chart(comparison, digits),
    }
    by_width: dict[str, Callable[[float | None], Figure]] = {}
    if has_gains:
        by_width["gains"] = partial(gain_figure, baseline, gains, list(comparison.means))
    trend = None
    if layout.by == trends.ROWS:
        if not has_gains:
            raise StacklabError(f"--by {trends.ROWS} needs two datasets or more on which {baseline} scores above 0.")
        by_width["by"] = partial(trend_figures.gains_by_rows_figure, baseline, gains)
    elif layout.by is not None:
        check_swept(comparison, layout.by)
        trend = trends.scores_by(comparison, layout.by)
        by_width["by"] = partial(trend_figures.scores_by_figure, comparison, trend, layout.by)
    figures = {name: row_figure(chart, width) if chart else None for name, chart in charts.items()}
    figures |= {name: draw(width) for name, draw in by_width.items()}
    figures["critical_difference"] = comparison_figures.critical_difference_figure(comparison, width)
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
        charts=charts | {name: TwoWidths.of(draw) for name, draw in by_width.items()},
        ranks=comparison_figures.ranks_chart(comparison),
    )
    return {
        PAGE: page,
        "table.csv": pd.DataFrame(main.all_rows[1:], columns=main.header),
        "cells.csv": comparison_tables.cell_numbers(comparison),
        "paired.csv": comparison.paired_file,
        "gains.csv": gains if has_gains else None,
        "by.csv": None if trend is None else trend.drop(columns="is_baseline"),
        "ranks.csv": ranking.mean_ranks.rename_axis("configuration").reset_index(name="mean_rank") if ranking else None,
        "wilcoxon.csv": ranking.wilcoxon if ranking else None,
        **{f"{name}.md": to_markdown(table) if table else None for name, table in tables.items()},
        **{f"{name}.tex": to_latex(table) if table else None for name, table in tables.items()},
        **{f"{name}.svg": to_svg(figure) if figure else None for name, figure in figures.items()},
        **{f"{name}.pdf": to_pdf(figure) if figure else None for name, figure in figures.items()},
    }
