"""What the terminal shows for a comparison of runs."""

from dataclasses import replace

from rich.console import Console

from stacklab.report.comparison_notes import description, notes, ranking_sentences, whose_baseline
from stacklab.report.comparison_tables import main_table, table_by_configuration, wilcoxon_table
from stacklab.report.conclusion import conclusion
from stacklab.report.console import print_line, print_table
from stacklab.report.numbers import counted
from stacklab.report.run_tables import difference_table, gain_side
from stacklab.report.table import TextTable, table_width
from stacklab.stats.comparison import Comparison
from stacklab.stats.ranking import Ranking

_MOST_WILCOXON_ROWS = 10
_LONGEST_REPEATED_NAME = 22


def print_comparison(comparison: Comparison, console: Console, digits: int | None = None) -> None:
    numbers = _numbers_for_long_names(comparison)
    print_line(console, f"Comparison of {description(comparison)}", "bold")
    for sentence in conclusion(comparison):
        print_line(console, sentence)
    _print_scores(console, comparison, numbers, digits)
    _print_paired(console, comparison, numbers, digits)
    if comparison.ranking:
        _print_wilcoxon(console, comparison.ranking, numbers, digits)
    if comparison.paired:
        print_line(console, "W-T-L: won, tied, lost. Holm p allows for the number of tests; intervals do not.", "dim")
    if lines := [*(ranking_sentences(comparison.ranking) if comparison.ranking else []), *notes(comparison)]:
        console.print()
    for line in lines:
        print_line(console, line)


def _numbers_for_long_names(comparison: Comparison) -> dict[str, str]:
    """Short labels such as `#1` for long names, which would leave no room for the scores."""
    if all(len(each.name) <= _LONGEST_REPEATED_NAME for each in comparison.configurations):
        return {}
    numbers = {each.name: f"#{place}" for place, each in enumerate(comparison.configurations, start=1)}
    for column in comparison.columns:
        if column.name not in numbers and len(column.configurations) < len(comparison.configurations):
            method = next(iter(column.cells.values())).method
            numbers[column.name] = f"{method} of {' '.join(numbers[name] for name in column.configurations)}"
    return numbers


def _print_scores(console: Console, comparison: Comparison, numbers: dict[str, str], digits: int | None) -> None:
    legend = {each.name: f"{numbers[each.name]:3} {each.name}" for each in comparison.configurations if numbers}
    scores = table_by_configuration(main_table(comparison, digits))
    table = _renamed(scores, numbers | legend)
    if legend and (table_width(table) > console.width or legend.keys() - comparison.means.keys()):
        console.print()
        for line in legend.values():
            print_line(console, line)
        table = _renamed(scores, numbers)
    _print_section(console, "Test scores, as mean ± sd over the splits", table)


def _renamed(table: TextTable, names: dict[str, str]) -> TextTable:
    count = table.text_columns
    return replace(table, rows=[[names.get(cell, cell) for cell in row[:count]] + row[count:] for row in table.rows])


def _print_paired(console: Console, comparison: Comparison, numbers: dict[str, str], digits: int | None) -> None:
    names = ["dataset", "method"] if len(comparison.metrics) > 1 else ["method"]
    for baseline, tests in comparison.paired_tests.groupby("baseline", sort=False):
        table = difference_table(tests.replace({"method": numbers}), names, digits)
        sides = {gain_side(comparison.metrics[dataset]) for dataset in tests["dataset"]}
        hint = f" ({sides.pop()} is better)" if len(sides) == 1 else ""
        without_raw_p = table.with_columns([place for place, title in enumerate(table.header) if title != "p"])
        _print_section(console, f"Paired differences from {whose_baseline(comparison, baseline)}{hint}", without_raw_p)


def _print_wilcoxon(console: Console, ranking: Ranking, numbers: dict[str, str], digits: int | None) -> None:
    table = wilcoxon_table(ranking, digits)
    title = f"{'Wilcoxon' if ranking.has_ratios else 'Sign'} tests over {counted(len(ranking.datasets), 'dataset')}"
    if len(table.rows) > _MOST_WILCOXON_ROWS:
        title += f": the {_MOST_WILCOXON_ROWS} smallest of {len(table.rows)} p-values"
    _print_section(console, title, _renamed(replace(table, rows=table.rows[:_MOST_WILCOXON_ROWS]), numbers))


def _print_section(console: Console, title: str, table: TextTable) -> None:
    console.print()
    print_line(console, title, "bold")
    print_table(console, table)
