"""Finds the table in the rows of a text file or a sheet: below any titles, above any totals and notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, warn
from stacklab.data.columns.table import UNNAMED, Column, Table, caseless, tidy_name

SEARCHED_ROWS = 200
"""How far down the header may be."""

_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|average|mean|合计|合計|итого):?", re.I)


class Row(NamedTuple):
    """The cells of a line, without spaces around them."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


@dataclass(frozen=True)
class Landmarks:
    """Texts that the table is known to hold, by which its header is told from the titles above it."""

    texts: Sequence[str]
    below_header: bool = False
    """The texts are cells of the data, not names of columns."""


class Header(NamedTuple):
    """The row that names the columns, and how sure that is."""

    position: int
    landmarks: int
    """How many were found. With none, the header is a guess that serves to word an error."""
    filled: int


def find_header(rows: Sequence[Row], landmarks: Landmarks) -> Header:
    """The first row that holds the landmarks. `rows` has no empty row."""
    rows = rows[:SEARCHED_ROWS]
    wanted = {caseless(text) for text in landmarks.texts}
    found = [len(wanted.intersection(map(caseless, row.cells))) for row in rows]
    if landmarks.below_header:
        found = [min(count, 1) for count in found]
    most = max(found, default=0)
    candidates = [position for position, count in enumerate(found) if count == most]
    if not candidates:
        return Header(0, 0, 0)
    # A title may name the target too, but it is much narrower than the table.
    widest = max(rows[position].filled for position in candidates)
    first = next(position for position in candidates if 2 * rows[position].filled > widest)
    position = max(first - 1, 0) if landmarks.below_header and most else first
    return Header(position, most, rows[first].filled)


def table_below(rows: Sequence[Row], origin: str, line_word: str) -> Table:
    """The table whose header is the first of `rows`."""
    if not rows:
        raise StacklabError(f"{origin} is empty.")
    names = rows[0].cells
    # Files that were joined end to end repeat their header. In a single column it could as well be a value.
    body = [row for row in rows[1:] if row.cells != names or len(names) == 1]
    body, footer = _split_off_footer(body, rows[0].filled)
    if body and all(len(row.cells) == len(names) + 1 for row in body) and _has_row_names(body):
        names = ["", *names]
    _check_lengths(body, names, f"{origin}, {line_word}")
    width, lines = len(names), np.array([row.line for row in body])
    even = (cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in body)
    by_column = list(zip(*even, strict=True)) or [()] * width
    texts = [pd.Series([cell or None for cell in cells], dtype="str") for cells in by_column]
    left_out = [f"{line_word} {row.line} (a total or a note)" for row in footer]
    return Table(origin, named_columns(names, texts, lines, line_word), left_out=left_out)


def named_columns(names: list[str], by_column: list[pd.Series], lines: np.ndarray, line_word: str) -> list[Column]:
    """The columns that have a name or a cell."""
    return [
        Column(tidy_name(name) or f"{UNNAMED}{position}", cells, lines, line_word, header=name)
        for position, (name, cells) in enumerate(zip(names, by_column, strict=True))
        if name or (cells.str.strip().str.len() > 0).any()
    ]


def _has_row_names(body: list[Row]) -> bool:
    """R's write.table numbers the rows, and leaves that column out of the header."""
    return any(row.cells[-1] for row in body) and all(row.cells[0] == str(n) for n, row in enumerate(body, 1))


def _split_off_footer(body: list[Row], width: int) -> tuple[list[Row], list[Row]]:
    end = len(body)
    while end > 1 and is_footer(body[end - 1], body[: end - 1], width):
        end -= 1
    return body[:end], body[end:]


def is_footer(row: Row, above: list[Row], width: int) -> bool:
    """Whether the last row is a note or a total."""
    if width > 2 and row.filled == 1 and re.search(r"\w:? \w|^```|^#", row.cells[0]):
        return True
    position, label = next((position, cell) for position, cell in enumerate(row.cells) if cell)
    # A word that other rows have too, such as the grade 'Average', is a category.
    return bool(_SUMMARY.fullmatch(label)) and all(label not in cells[position : position + 1] for _, cells in above)


def _check_lengths(body: list[Row], names: list[str], place: str) -> None:
    width = len(names)
    if long := next((row for row in body if len(row.cells) > width and any(row.cells[width:])), None):
        raise StacklabError(
            f"{place} {long.line} has {len(long.cells)} cells, but the header has {width}. "
            "Put quotes around any cell that holds the separator, or set data.separator."
        )
    named = max(position for position, name in enumerate(names, 1) if name)
    if short := [row for row in body if len(row.cells) < named]:
        more = f" So do {len(short) - 1:,} more." if len(short) > 1 else ""
        warn(f"{place} {short[0].line} ends after {len(short[0].cells)} of {named} cells; the rest are gaps.{more}")
