"""Finds rows that are totals or averages of other rows by their numbers, since they may have no label."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stacklab.data.columns.reading import Reading

_MOST_COLUMNS = 12
_ROUNDING = 1e-3
"""A total is often of numbers with more digits than the table shows."""
_FEWEST_SUMMED = 10
_FEWEST_IN_A_GROUP = 3
_LARGEST_TRIED = 20
_CHANCE = 1e-7
_ROWS_SAMPLED = 2000
_MOST_CLOSING_ROWS = 3
_CHANCE_AT_THE_END = 1e-5
_MOST_DECIMALS = 10
_RARE = 0.05


def find_summaries(readings: Sequence[Reading]) -> np.ndarray:
    """The positions of the rows that sum or average others. Give the target's reading first."""
    numbers = [reading.values for reading in readings if reading.kind == "number"][: 4 * _MOST_COLUMNS]
    if not numbers:
        return np.zeros(0, dtype=int)
    if closing := _closing_rows(numbers):
        return np.arange(len(numbers[0]) - closing, len(numbers[0]))
    totals = find_totals(numbers)
    # In a column with a long tail, a real row can equal the sum of the others by chance.
    return totals if len(totals) != 1 or _is_no_ordinary_row(totals[0], readings, numbers) else totals[:0]


def _is_no_ordinary_row(row: int, readings: Sequence[Reading], numbers: list[np.ndarray]) -> bool:
    others = [np.delete(values, row) for values in numbers]
    towering = sum(
        abs(values[row]) > np.nanmax(np.abs(rest), initial=0) for values, rest in zip(numbers, others, strict=True)
    )
    if towering >= min(2, len(numbers)) or _chance_of_summary(numbers, row, others, in_all=False) < _CHANCE_AT_THE_END:
        return True
    return any(_is_odd_cell(reading, row) for reading in readings[: 4 * _MOST_COLUMNS])


def _is_odd_cell(reading: Reading, row: int) -> bool:
    """A gap where others have none, or a label of its own where others share theirs."""
    if reading.gaps[row] or reading.kind != "text":
        return bool(reading.gaps[row] and reading.gaps.sum() - 1 < _RARE * len(reading.gaps))
    counts = pd.Series(reading.values).value_counts()
    return bool(counts[reading.values[row]] == 1 and (counts == 1).sum() - 1 < _RARE * counts.sum())


def _closing_rows(numbers: list[np.ndarray]) -> int:
    """How many of the last rows hold nothing but sums or means of all the rows above them."""
    rows = len(numbers[0])
    for count in range(min(_MOST_CLOSING_ROWS, rows - _FEWEST_SUMMED), 0, -1):
        above = [values[:-count] for values in numbers]
        if all(_chance_of_summary(numbers, row, above) < _CHANCE_AT_THE_END for row in range(rows - count, rows)):
            return count
    return 0


def _chance_of_summary(numbers: list[np.ndarray], row: int, summed: list[np.ndarray], in_all: bool = True) -> float:
    """The chance that a real row is as near to the sums or means. With `in_all`, every filled cell has to be."""
    chance = 1.0
    for values, others in zip(numbers, summed, strict=True):
        if np.isfinite(values[row]) and len(others := others[np.isfinite(others)]):
            own = _chance_of_agreement(values[row], others)
            if own is None and in_all:
                return 1.0
            chance *= own or 1.0
    return chance


def _chance_of_agreement(value: float, others: np.ndarray) -> float | None:
    """None unless the value is the others' sum or mean, rounded to some number of decimals."""
    digits = np.arange(_MOST_DECIMALS)
    with np.errstate(all="ignore"):
        rounded = [[np.round(summary, decimals) for decimals in digits] for summary in (others.sum(), others.mean())]
        if not (agrees := np.isclose(rounded, value, 1e-12, 0).any(axis=0)).any():
            return None
        step = 10.0 ** -digits[agrees].min()
        return float(min(1.0, max(step / (others.std() + abs(value - others.mean())), np.mean(others == value))))


def find_totals(columns: Sequence[np.ndarray]) -> np.ndarray:
    """The positions of totals and subtotals, judged by the first few columns in which sums grow."""
    amounts = []
    for column in columns:
        values = np.where(np.isfinite(column), column, 0.0)
        # Sums that wander about zero meet a row's value by chance.
        if abs(total := values.sum()) > np.abs(values).sum() / 2 and np.count_nonzero(values) > _FEWEST_SUMMED:
            amounts.append(values if total > 0 else -values)
        if len(amounts) == _MOST_COLUMNS:
            break
    found: set[int] = set()
    for values in amounts:
        found.update(np.flatnonzero(_is_near(values, values.sum() - values)).tolist())
    for step in (1, -1):  # A total may follow its rows or lead them.
        ordered = [values[::step] for values in amounts]
        rows = [row for values in ordered for row in _subtotals(values)] + _lone_subtotals(ordered)
        found.update(row if step == 1 else len(amounts[0]) - 1 - row for row in rows)
    return np.array(sorted(found), dtype=int)


def _subtotals(values: np.ndarray) -> list[int]:
    """The rows that each sum the rows since the previous subtotal, and their total. They must span half the table."""
    first = int(_is_near(3 * values[0], values.sum()))  # A grand total on top is a third of all.
    start, rows = first, []
    while (row := _next_subtotal(values, start)) is not None:
        rows.append(row)
        start = row + 1
    summed = np.count_nonzero(values[first:start]) - len(rows)
    if 2 * start < len(values) or summed < max(_FEWEST_SUMMED, _FEWEST_IN_A_GROUP * len(rows)):
        return []
    return rows + np.flatnonzero(_is_near(values, values[rows].sum())).tolist()


def _next_subtotal(values: np.ndarray, start: int) -> int | None:
    for reach in (100, 10_000, len(values)):  # So that many small groups do not each cost a pass over the table.
        part = values[start : start + reach]
        sums = np.cumsum(part)
        for row in np.flatnonzero(_is_near(part[1:], sums[:-1])) + 1:
            if part[:row].max() < (1 - 2 * _ROUNDING) * part[row]:  # Or it merely repeats a row.
                return start + int(row)
        if start + reach >= len(values) or (len(sums) and sums[-1] > 2 * values.max()):
            break
    return None


def _lone_subtotals(amounts: list[np.ndarray]) -> list[int]:
    """Large rows that sum the same run of rows in most columns, and to more digits than chance would give."""
    if not amounts:
        return []
    lead, rows = amounts[0], []
    steps = np.array([_resolution(values) for values in amounts])
    for row in np.argpartition(lead, -min(_LARGEST_TRIED, len(lead)))[-_LARGEST_TRIED:].tolist():
        sums = np.cumsum(lead[max(row - _ROWS_SAMPLED, 0) : row][::-1])
        stated = np.array([values[row] for values in amounts])
        for length in (np.flatnonzero(np.isclose(sums, lead[row], 1e-9, 0)) + 1)[:_LARGEST_TRIED].tolist():
            actual = np.array([values[row - length : row].sum() for values in amounts])
            agree = np.isclose(actual, stated, 1e-9, 0) & (stated > 0)
            if length < _FEWEST_IN_A_GROUP or 2 * agree.sum() < max(1, np.count_nonzero(stated)):
                continue
            if length * np.prod(np.clip(steps[agree] / stated[agree], 1e-9, 1)) < _CHANCE:
                rows.append(row)
    return rows


def _resolution(values: np.ndarray) -> float:
    """The least difference between two values."""
    return float(np.diff(np.unique(values[:_ROWS_SAMPLED])).min(initial=np.inf))


def _is_near(values: np.ndarray, sums: np.ndarray | float) -> np.ndarray:
    return np.abs(values - sums) < _ROUNDING * values
