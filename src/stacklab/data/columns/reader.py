"""Decides what a column holds, and reads it as numbers, dates or categories."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from stacklab.data.columns.categories import category_texts, match_known, spell_truth_alike
from stacklab.data.columns.cells import Texts
from stacklab.data.columns.dates import (
    first_doubtful,
    looks_like_date,
    may_have_year_first,
    mixes_orders,
    parse_dates,
    shown_order,
)
from stacklab.data.columns.numbers import SYMBOLS, first_ambiguous, parse_numbers, plain_numbers
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.table import Column, Table, tidy
from stacklab.data.settings import DataSettings, DateOrder

SPREADSHEET_ERRORS = frozenset({"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"})
NO_VALUE = SPREADSHEET_ERRORS | {"na", "n/a", "n.a.", "<na>", "nan", "-nan", "nat", "null", "\\n", "?"}
GAP_MARKS = NO_VALUE | {"-", "--", "–", "—", ".", "..", "none", "missing"}
"""Gaps among numbers and dates. Among text they may be categories, such as NA for Namibia."""

_FEW = 20
_RARE = 0.05
_CELLS_GLANCED_AT = 20


class ColumnReader:
    """Reads the columns of one table, so that those that show its decimal mark settle those that do not."""

    def __init__(self, table: Table, settings: DataSettings) -> None:
        self.table = table
        self.settings = settings
        # Where the comma is a decimal mark, spreadsheets separate cells with something else.
        self.has_usual_separator = table.separator in (",", None)
        self._own_marks = frozenset(mark.strip().lower() for mark in settings.gap_marks)

    def infer(self, column: Column) -> Reading:
        """Read the column as the kind that its type names, or else as the kind that most of its cells have."""
        if column.typed:
            return self.dates(column) if column.typed.kind == "date" else self.numbers(column)
        numbers = self.numbers(column)
        present = int(np.count_nonzero(~numbers.gaps)) + len(numbers.strays)
        if (not numbers.strays and _is_symbol(numbers.unit)) or _are_measurements(numbers, present):
            return numbers
        if 2 * column.texts.counts @ list(map(looks_like_date, self._blank(column, GAP_MARKS))) > present:
            dates = self.dates(column)
            if 2 * len(dates.strays) < present:
                return dates
        mostly_numbers = not numbers.unit and 2 * len(numbers.strays) < present
        many_numbers = len(np.unique(numbers.values[~numbers.gaps])) > _FEW
        return replace(self.text(column), strays=numbers.strays if mostly_numbers or many_numbers else ())

    def numbers(self, column: Column, trained_decimal: str | None = None, trained_unit: str | None = None) -> Reading:
        if column.typed and column.typed.kind == "number":
            values = column.typed.values
            if self._own_marks:
                values = np.where(np.isin(values, parse_numbers(list(self._own_marks), ".")[0]), np.nan, values)
            return Reading(column, "number", values, column.typed.unit)
        decimal = self.decimal(column, trained_decimal)
        reading = self._parsed_numbers(column, decimal or ".", trained_unit)
        if decimal:
            return reading
        if (cell := first_ambiguous(column.written[~reading.gaps] if reading.gaps.any() else column.written)) is None:
            return reading
        if self.has_usual_separator:
            return replace(reading, has_thousands_commas="," in cell)
        doubt = (
            f"Column '{column.name}' has {column.cite((column.written == cell).argmax())}, and nothing shows whether "
            "its mark is for decimals or thousands. Set data.decimal=point or data.decimal=comma."
        )
        return replace(reading, doubt=doubt)

    def dates(self, column: Column, trained_order: DateOrder | None = None) -> Reading:
        if column.typed and column.typed.kind == "date":
            days = column.typed.values
            strays = np.flatnonzero(np.isnan(days) & column.cells.notna().to_numpy()).tolist()
            if not strays and not self._own_marks:
                return Reading(column, "date", days)
        cells = self._blank(column, GAP_MARKS)
        given = self.settings.date_order or trained_order
        order, doubtful = given or shown_order(cells), first_doubtful(cells)
        if order is None and doubtful is not None:
            order = self._table_date_order
        days = parse_dates(cells, order or "month_first")
        values, strays = _by_row(column, cells, days)
        reading = Reading(column, "date", values, date_order=order, strays=strays)
        if not given and may_have_year_first(cells, days):
            doubt = (
                f"Column '{column.name}' has {column.cite(int(np.isnan(values).argmin()))}, whose year may come first "
                "or last. Set data.date_order to year_first, day_first or month_first, or write dates as 2024-12-25."
            )
            return replace(reading, doubt=doubt)
        if given or doubtful is None or (order and not mixes_orders(cells)):
            return reading
        why = "its dates disagree on" if order else "no date shows"
        doubt = (
            f"Column '{column.name}' has {column.cite(int((column.texts.codes == doubtful).argmax()))}, and {why} "
            "whether the month or the day comes first. Set data.date_order=month_first or data.date_order=day_first, "
            "or write dates as 2024-12-25."
        )
        return replace(reading, doubt=doubt)

    def text(self, column: Column) -> Reading:
        labels, codes = self.labels(column)
        return Reading(column, "text", Texts(spell_truth_alike(labels), codes).array())

    def free_text(self, column: Column) -> Reading:
        cells = [tidy(cell) for cell in self._blank(column, SPREADSHEET_ERRORS)]
        return Reading(column, "text", Texts(cells, column.texts.codes).array())

    def labels(self, column: Column, marks: frozenset[str] = SPREADSHEET_ERRORS) -> Texts:
        """The cells as categories. `marks` are the gaps if the others are text."""
        numbers = self.numbers(column)
        among_numbers = not numbers.strays and not numbers.unit and not numbers.gaps.all()
        cells = self._blank(column, GAP_MARKS if among_numbers else marks)
        return Texts(category_texts(cells, numbers.decimal), column.texts.codes)

    def known_text(self, column: Column, known: Sequence[str]) -> Reading:
        """As categories, spelled as the known ones are."""
        marks = GAP_MARKS - {text.lower() for text in known}
        texts = match_known(self._blank(column, marks), known)
        return Reading(column, "text", Texts(texts, column.texts.codes).array())

    def decimal(self, column: Column, trained: str | None = None) -> str | None:
        """The column's decimal mark, unless nothing shows it."""
        if column.typed or column.has_fractions:
            return "."
        return self.settings.decimal or trained or column.shown_decimal or self._table_decimal

    def _parsed_numbers(self, column: Column, decimal: str, trained_unit: str | None) -> Reading:
        # Looking for marks takes longer than the reading, so first try without.
        for marks in (self._own_marks, self._own_marks | GAP_MARKS):
            if (values := plain_numbers(column.written, decimal, marks)) is not None:
                return Reading(column, "number", values, decimal=decimal, read_as_written=decimal == "." and not marks)
        cells = self._blank(column, GAP_MARKS)
        values, unit = parse_numbers(cells, decimal, column.texts.counts, trained_unit)
        values, strays = _by_row(column, cells, values)
        return Reading(column, "number", values, unit, decimal, strays=strays)

    def _blank(self, column: Column, marks: frozenset[str]) -> list[str]:
        """The column's distinct texts, with an empty one for each mark of a gap."""
        marks |= self._own_marks
        return ["" if cell.lower() in marks else cell for cell in column.texts.distinct]

    @cached_property
    def _table_decimal(self) -> str | None:
        """The mark on which all columns that show one agree."""
        marks = {column.shown_decimal for column in self.table.columns} - {None}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _table_date_order(self) -> DateOrder | None:
        """The order of day and month on which all columns that show one agree."""
        dated = filter(_begins_with_dates, self.table.columns)
        orders = {shown_order(column.texts.distinct) for column in dated} - {None}
        return orders.pop() if len(orders) == 1 else None


def _begins_with_dates(column: Column) -> bool:
    first = Texts.of(column.cells.dropna().iloc[:_CELLS_GLANCED_AT]).distinct[:-1]
    return 2 * sum(map(looks_like_date, first)) > len(first)


def _are_measurements(numbers: Reading, present: int) -> bool:
    """Whether numbers with some text or a unit are still numbers, rather than categories like 1, 2, 3+ or 4G, 5G."""
    values = numbers.values[~numbers.gaps]
    distinct, strays = len(np.unique(values)), len(numbers.strays)
    if distinct > min(_FEW, present / 2):
        return strays <= len(values) or _are_few_words(numbers)
    return _is_symbol(numbers.unit) and strays < len(values) and strays <= max(1, _RARE * present)


def _are_few_words(numbers: Reading) -> bool:
    """A phrase such as 'not measured' may fill most of a column of numbers."""
    return len(np.unique(numbers.column.texts.codes[numbers.strays])) <= _FEW


def _is_symbol(unit: str) -> bool:
    return not unit or unit[-1] in SYMBOLS


def _by_row(column: Column, cells: list[str], values: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Spread the values of the distinct cells over the rows. Also returns the positions of text that gave no value."""
    unread = np.isnan(values) & np.array(list(map(bool, cells)))
    return values[column.texts.codes], np.flatnonzero(unread[column.texts.codes]).tolist()
