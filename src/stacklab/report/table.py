"""A table of finished text, which the terminal, HTML, Markdown and LaTeX each lay out in their own way."""

import unicodedata
from dataclasses import dataclass

from rich.cells import cell_len

_GAP = 3


class Bold(str):
    """The text of a cell that stands out."""


@dataclass(frozen=True)
class TextTable:
    """Every row has a cell for each title of the header."""

    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1
    """The first columns hold names and align left. The others hold numbers."""
    footer: list[str] | None = None

    @property
    def all_rows(self) -> list[list[str]]:
        return [self.header, *self.rows, *([self.footer] if self.footer else [])]

    def with_columns(self, positions: list[int]) -> "TextTable":
        """The same table with only the columns at these positions."""
        header, *rows = ([row[position] for position in positions] for row in self.all_rows)
        footer = rows.pop() if self.footer else None
        return TextTable(header, rows, sum(position < self.text_columns for position in positions), footer)


def table_width(table: TextTable) -> int:
    """The width in characters, as a terminal lays the table out."""
    widths = [max(cell_len(one_line(cell)) for cell in column) for column in zip(*table.all_rows, strict=True)]
    return sum(widths) + _GAP * (len(widths) - 1)


def one_line(text: object) -> str:
    """Line ends and other control characters would break a table or steer a terminal, so they become spaces."""
    return "".join(" " if unicodedata.category(character) == "Cc" else character for character in str(text))
