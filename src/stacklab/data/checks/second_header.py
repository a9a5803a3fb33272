"""Finds the lines below a header that still describe the columns: units, or a survey's full questions."""

from collections import Counter
from collections.abc import Collection
from typing import Literal

import numpy as np

from stacklab.data.columns.cells import Texts
from stacklab.data.columns.dates import looks_like_date
from stacklab.data.columns.numbers import looks_like_number
from stacklab.data.columns.reader import GAP_MARKS
from stacklab.data.columns.table import Column, Table

_MOST_LINES = 3
_ROWS_COMPARED = 300
_COLUMNS_COMPARED = 50
_RARE = 0.05
_MISFITS_FOR_EACH_FIT = 3

_Fit = Literal["fits", "misfit", "unclear", "empty"]


def count_header_lines(table: Table, *, by_categories: bool = True) -> int:
    """How many of the first rows describe the columns and are not data.

    In new rows, an unseen category is no sign of that.
    """
    columns = [_leading_cells(column) for column in table.columns[:_COLUMNS_COMPARED]]
    for count in range(min(_MOST_LINES, len(table) - 1), 0, -1):
        lines = (Counter(_fit(cells[row], cells[count:], by_categories) for cells in columns) for row in range(count))
        if all(map(_is_description, lines)):
            return count
    return 0


def count_known_lines(table: Table, known: Collection[list[str]], names: list[str]) -> int:
    """How many of the first rows have, in the named columns, the cells of a line that training left out."""
    count = 0
    while count < min(_MOST_LINES, len(table)) and known and cells_of_line(table, count, names) in known:
        count += 1
    return count


def cells_of_line(table: Table, row: int, names: list[str]) -> list[str]:
    return [column.text_at(row) for column in table.find(names[:_COLUMNS_COMPARED]).values()]


def _leading_cells(column: Column) -> list[str]:
    if column.typed:
        return ["" if is_gap else "0" for is_gap in np.isnan(column.typed.values[:_ROWS_COMPARED])]
    distinct, codes = Texts.of(column.cells.iloc[:_ROWS_COMPARED])
    return ["" if distinct[code].lower() in GAP_MARKS else distinct[code] for code in codes]


def _is_description(line: Counter[_Fit]) -> bool:
    if line["misfit"] == 1:
        return not line["fits"] and not line["unclear"]
    return line["misfit"] > 1 and line["misfit"] >= _MISFITS_FOR_EACH_FIT * line["fits"]


def _fit(cell: str, below: list[str], by_categories: bool) -> _Fit:
    if not cell:
        return "empty"
    if _is_value(cell):
        return "fits"
    counts = Counter(other.casefold() for other in below if other)
    if cell.casefold() in counts:
        return "fits"
    if sum(count for other, count in counts.items() if _is_value(other)) > (1 - 2 * _RARE) * counts.total():
        return "misfit"
    unrepeated = list(counts.values()).count(1)
    return "misfit" if by_categories and unrepeated < _RARE * counts.total() else "unclear"


def _is_value(cell: str) -> bool:
    return looks_like_number(cell) or looks_like_date(cell)
