"""Finds rows that are totals of other rows by their numbers, since they may have no label."""

from collections.abc import Sequence

import numpy as np

_MOST_COLUMNS = 12
_ROUNDING = 1e-3
"""A total is often of numbers with more digits than the table shows."""
_FEWEST_SUMMED = 10
_FEWEST_IN_A_GROUP = 3
_LARGEST_TRIED = 20
_CHANCE = 1e-7
_ROWS_SAMPLED = 2000


def find_totals(columns: Sequence[np.ndarray]) -> np.ndarray:
    """The positions of totals and subtotals, judged by the first few columns in which sums grow."""
    amounts = []
    for column in columns[: 4 * _MOST_COLUMNS]:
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
    """Rows that each sum the rows since the one before, through half of the table or more, and their own total."""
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
