"""What the terminal shows for a comparison of runs."""

from dataclasses import replace

from rich.console import Console

from stacklab.report.console import print_line, print_table
from stacklab.report.run_tables import difference_table, gain_side
from stacklab.report.study_notes import description, notes, ranking_sentences
from stacklab.report.study_tables import table_by_configuration, wilcoxon_table
from stacklab.report.table import Table, table_width
from stacklab.stats.numbers import counted
from stacklab.stats.ranking import Ranking
from stacklab.stats.study import Study

_MOST_WILCOXON_ROWS = 10
_LONGEST_REPEATED_NAME = 22


def print_study(study: Study, console: Console) -> None:
    numbers = _numbers_for_long_names(study)
    print_line(console, f"Comparison of {description(study)}", "bold")
    _print_scores(console, study, numbers)
    _print_paired(console, study, numbers)
    if study.ranking:
        _print_wilcoxon(console, study.ranking, numbers)
    if study.paired:
        print_line(console, "W-T-L: won, tied, lost. Holm p allows for the number of tests; intervals do not.", "dim")
    if lines := [*(ranking_sentences(study.ranking) if study.ranking else []), *notes(study)]:
        console.print()
    for line in lines:
        print_line(console, line)


def _numbers_for_long_names(study: Study) -> dict[str, str]:
    """Long names would leave no room for the figures, so they are given once and then go by a number."""
    if all(len(each.name) <= _LONGEST_REPEATED_NAME for each in study.configurations):
        return {}
    numbers = {each.name: f"#{place}" for place, each in enumerate(study.configurations, start=1)}
    for column in study.columns:
        if 0 < len(column.baseline_of) < len(study.configurations):
            method = next(iter(column.cells.values())).method
            numbers[column.name] = f"{method} of {' '.join(numbers[name] for name in column.baseline_of)}"
    return numbers


def _print_scores(console: Console, study: Study, numbers: dict[str, str]) -> None:
    legend = {each.name: f"{numbers[each.name]:3} {each.name}" for each in study.configurations if numbers}
    table = _renamed(table_by_configuration(study), numbers | legend)
    if legend and table_width(table) > console.width:
        console.print()
        for line in legend.values():
            print_line(console, line)
        table = _renamed(table_by_configuration(study), numbers)
    _print_section(console, "Test scores, as mean ± sd over the splits", table)


def _renamed(table: Table, names: dict[str, str]) -> Table:
    count = table.text_columns
    return replace(table, rows=[[names.get(cell, cell) for cell in row[:count]] + row[count:] for row in table.rows])


def _print_paired(console: Console, study: Study, numbers: dict[str, str]) -> None:
    names = ["dataset", "method"] if len(study.metrics) > 1 else ["method"]
    for baseline, comparisons in study.comparisons.groupby("baseline", sort=False):
        table = difference_table(comparisons.replace({"method": numbers}), names)
        sides = set(map(gain_side, comparisons["metric"]))
        hint = f" ({sides.pop()} is better)" if len(sides) == 1 else ""
        without_raw_p = table.with_columns([place for place, title in enumerate(table.header) if title != "p"])
        _print_section(console, f"Paired differences from {baseline}{hint}", without_raw_p)


def _print_wilcoxon(console: Console, ranking: Ranking, numbers: dict[str, str]) -> None:
    table = wilcoxon_table(ranking)
    title = f"Wilcoxon tests over {counted(len(ranking.datasets), 'dataset')}"
    if len(table.rows) > _MOST_WILCOXON_ROWS:
        title += f": the {_MOST_WILCOXON_ROWS} smallest of {len(table.rows)} p-values"
    _print_section(console, title, _renamed(replace(table, rows=table.rows[:_MOST_WILCOXON_ROWS]), numbers))


def _print_section(console: Console, title: str, table: Table) -> None:
    console.print()
    print_line(console, title, "bold")
    print_table(console, table)
