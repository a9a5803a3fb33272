"""Printing text and tables so that no name is cut short or read as markup."""

import os
from collections.abc import Iterator

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from stacklab.report.table import Bold, TextTable, one_line, table_width


class LastingConsole(Console):
    """A console that stops printing when its pipe is closed, as by `head`. The command then still finishes its work."""

    def on_broken_pipe(self) -> None:
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def print_line(console: Console, text: str, style: str = "") -> None:
    """Print a line without wrapping it, so that a sentence stays on one line in a pipe."""
    console.print(Text(one_line(text), style=style), soft_wrap=True)


def print_table(console: Console, table: TextTable) -> None:
    """Print a table. Columns that do not fit continue below, with the names repeated."""
    for position, part in enumerate(_parts_that_fit(table, console.width)):
        if position:
            console.print()
        lines = console.render(_rich_table(part), console.options.update_width(max(table_width(part), 1)))
        console.print(Text.assemble(*((line.text, line.style or "") for line in lines)), soft_wrap=True, end="")


def _parts_that_fit(table: TextTable, width: int) -> Iterator[TextTable]:
    names = list(range(table.text_columns))
    figures: list[int] = []
    for column in range(table.text_columns, len(table.header)):
        if figures and table_width(table.with_columns([*names, *figures, column])) > width:
            yield table.with_columns(names + figures)
            figures = []
        figures.append(column)
    yield table.with_columns(names + figures)


def _rich_table(table: TextTable) -> rich.table.Table:
    drawn = rich.table.Table(box=rich.box.SIMPLE, show_edge=False, pad_edge=False, show_footer=bool(table.footer))
    for position, title in enumerate(table.header):
        footer = _text(table.footer[position]) if table.footer else ""
        is_name = position < table.text_columns
        drawn.add_column(_text(title), footer, footer_style="", justify="left" if is_name else "right", no_wrap=True)
    for row in table.rows:
        drawn.add_row(*map(_text, row))
    return drawn


def _text(cell: str) -> Text:
    return Text(one_line(cell), style="bold" if isinstance(cell, Bold) else "")
