"""Reads a column of new rows as training decided, so that no row's features depend on the rows beside it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, warn
from stacklab.data.columns.categories import truth_of
from stacklab.data.columns.cells import SECONDS, ColumnKind
from stacklab.data.columns.dates import first_doubtful, shown_order
from stacklab.data.columns.numbers import first_ambiguous, holds, is_currency, is_written_with, unit_key
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.strays import split_limits
from stacklab.data.columns.table import Column
from stacklab.data.settings import DateOrder

_ROWS_THAT_SHOW_A_PATTERN = 5
_ROOM_ABOVE_TRAINING = 1.5
_LARGEST_SHARE = 2
_MEND_OR_EMPTY = "Mend such cells. To predict without one, empty it or list it in data.gap_marks."


class Trained(NamedTuple):
    """One column's part of a `Schema`, whose fields say what these mean."""

    kind: ColumnKind
    categories: list[str]
    unit: str
    marks: str
    largest: float | None
    date_order: DateOrder | None
    complete: bool
    strict: bool
    with_text: bool
    reads_limits: bool


def read_as_trained(column: Column, trained: Trained, reader: ColumnReader) -> Reading:
    """A cell that contradicts training is refused, since a gap in its place would give a wrong prediction."""
    reading = _categories(column, trained, reader) if trained.kind == "text" else _values(column, trained, reader)
    if reading.is_empty and len(reading.gaps) >= (1 if trained.complete else _ROWS_THAT_SHOW_A_PATTERN):
        warn(f"Column '{column.name}' is empty in every row, so the predictions are made without it.")
    return reading


def warn_about_empty_rows(readings: list[Reading]) -> None:
    """Warn about rows that have only gaps, such as a line of units. In a narrow table a real row may look like that."""
    if len(readings) > 2 and (empty := np.logical_and.reduce([reading.gaps for reading in readings])).any():
        column, more = readings[0].column, f" So do {empty.sum() - 1:,} more." if empty.sum() > 1 else ""
        place = f"{column.line_word.title()} {column.lines[empty.argmax()]}"
        warn(f"{place} has a gap in every column that the model uses, so its prediction says nothing.{more}")


def _categories(column: Column, trained: Trained, reader: ColumnReader) -> Reading:
    reading = reader.known_text(column, trained.categories)
    unseen = ~reading.gaps & ~pd.Series(reading.values).isin(trained.categories).to_numpy()
    if unseen.any() and unseen.sum() == (~reading.gaps).sum():
        warn(
            f"No category in column '{column.name}' was seen in training; the first is {column.cite(unseen.argmax())}."
        )
    elif unseen.any() and trained.categories == ["False", "True"]:
        warn(f"Column '{column.name}' was true or false in training, but has {column.cite(unseen.argmax())}.")
    return reading


def _values(column: Column, trained: Trained, reader: ColumnReader) -> Reading:
    may_have_limits = trained.reads_limits and trained.kind == "number" and not column.typed
    if may_have_limits and any(holds(column.written, sign) for sign in "<>≤≥＜＞"):
        numbers, signs = split_limits(column.texts.distinct)
        reading = replace(_numbers(column.with_texts(numbers), trained, reader), column=column)
    else:
        reading, signs = (_dates if trained.kind == "date" else _numbers)(column, trained, reader), []
    reading.refuse_if_in_doubt()
    reading = reading.without_words_for_gaps()
    reading = reading.with_text(signs) if trained.with_text else reading
    if reading.strays and (trained.strict or reading.gaps.all()):
        _refuse(reading, np.array(reading.strays), f"held {trained.kind}s in training", _MEND_OR_EMPTY)
    if reading.strays:
        warn(f"{reading.describe_strays()} These are read as gaps, as such text was in training.")
    return reading.finite()


def _dates(column: Column, trained: Trained, reader: ColumnReader) -> Reading:
    reading = reader.dates(column, trained.date_order)
    if not reading.date_order or not trained.date_order or reader.settings.date_order:
        return reading
    if trained.date_order == "year_first":  # A cell in another order is a stray or cannot be told apart.
        return reading
    cells, codes = column.texts
    contrary = np.array([shown_order([cell]) not in (None, trained.date_order) for cell in cells])
    # A date with dots suggests the day first but does not prove it, so 01.01.2024 is no contradiction.
    contrary &= [first_doubtful([cell]) is not None for cell in cells]
    remedy = "If this table's order is the other, give data.date_order, or write dates as 2024-12-25."
    _refuse(reading, np.flatnonzero(contrary[codes]), f"had {trained.date_order} dates in training", remedy)
    return reading


def _numbers(column: Column, trained: Trained, reader: ColumnReader) -> Reading:
    is_settled = not column.typed and bool(trained.marks) and is_written_with(column.written, trained.marks)
    reading = reader.numbers(column, trained.marks[0] if is_settled else None, trained.unit)
    if reading.strays and (column := _respelled(column, trained)) is not reading.column:
        reading = replace(reader.numbers(column, None, trained.unit), column=reading.column)
    if unit_key(reading.unit) not in ("", unit_key(trained.unit or "%")):
        was = f"in {trained.unit}" if trained.unit else "with no unit"
        cited = column.cite(reading.strays[0] if reading.strays else int(reading.gaps.argmin()))
        raise StacklabError(
            f"Column '{column.name}' is in {reading.unit}, but was trained {was}: {cited}. Give bare numbers."
        )
    if trained.marks and not column.typed and not reader.settings.decimal:
        _check_mark(reading, trained.marks[0], reader)
    _check_scale(reading, trained)
    return reading


def _respelled(column: Column, trained: Trained) -> Column:
    """Durations as a text file holds them, and truth values where training had 0 and 1."""
    if trained.unit == SECONDS and holds(column.written, ":"):
        spans = pd.to_timedelta(column.written.where(column.written.str.contains(":")), errors="coerce")
        seconds = column.written.mask(spans.notna(), (spans / pd.Timedelta(seconds=1)).astype("str"))
        return replace(column, cells=seconds, has_fractions=True)
    if trained.largest == 1 and not trained.unit:
        cells = column.texts.distinct
        return column.with_texts([cell if (truth := truth_of(cell)) is None else str(int(truth)) for cell in cells])
    return column


def _check_mark(reading: Reading, mark: str, reader: ColumnReader) -> None:
    """Refuse a cell like 1.234 if training and this table disagree about the decimal mark, or if neither shows it."""
    column, shown = reading.column, reader.decimal(reading.column)
    outvoted = reading.decimal == mark and shown not in (None, mark)
    guessed = reading.decimal != mark and (shown is None or column.has_fractions) and not reading.doubt
    if not outvoted and not guessed:
        return
    written = column.written[column.written.str.contains(",")] if column.has_fractions else column.written
    if (cell := first_ambiguous(written)) is None:
        return
    position = int((column.written == cell).argmax())
    raise StacklabError(
        f"Column '{column.name}' had decimal {'commas' if mark == ',' else 'points'} in training, but this table may "
        f"not, so the value of {column.cite(position)} is in doubt. Give data.decimal=point or data.decimal=comma."
    )


def _check_scale(reading: Reading, trained: Trained) -> None:
    """15 is not 15%, though 0.15 is. What training held tells which of the two a bare number is."""
    column, sizes = reading.column, np.abs(reading.values)
    if not trained.unit and (trained.largest or 0) > _LARGEST_SHARE and not column.typed and holds(column.written, "%"):
        percent = np.flatnonzero(column.written.str.contains("%").to_numpy() & (sizes > 0))
        _refuse(reading, percent, f"held bare numbers up to {trained.largest:g} in training", "Give those.")
    if not trained.unit or is_currency(trained.unit) or (column.typed and column.typed.unit):
        return
    usual = trained.largest or (1 if trained.unit == "%" else np.inf)
    if not (beyond := sizes > _ROOM_ABOVE_TRAINING * usual).any():
        return
    bare = np.flatnonzero(beyond & ~column.written.str.contains(trained.unit, case=False, regex=False).to_numpy())
    if trained.unit == "%" and trained.largest:
        _refuse(reading, bare, "held percentages in training", "Write the sign: 15% for 15 in a hundred.")
    if len(bare):
        warn(
            f"Column '{column.name}' was in {trained.unit} in training. {column.cite(bare[0])} has no unit, "
            "and as it is read it lies far outside what training held. Check its scale."
        )


def _refuse(reading: Reading, positions: np.ndarray, was: str, remedy: str) -> None:
    """Refuse the table if it has any cells at these positions."""
    if len(positions):
        more = f" and {len(positions) - 1:,} more like it" if len(positions) > 1 else ""
        column = reading.column
        raise StacklabError(f"Column '{column.name}' {was}, but has {column.cite(positions[0])}{more}. {remedy}")
