"""Warnings about data that would make the scores look better than they are."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from stacklab.core.errors import warn
from stacklab.core.rows import Rows
from stacklab.data.settings import list_override
from stacklab.data.table import UNNAMED, Table
from stacklab.data.totals import find_totals

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|idx|key|no|nr|row|rownames)$)|[a-z]I[dD]$")
_ROWS_TO_JUDGE_BY = 20
_ROWS_TO_JUDGE_A_FIT_BY = 50
_ROWS_SAMPLED = 10_000
_NEARLY_ALL = 0.95
_COPY_CORRELATION = 0.99999
_UNEXPLAINED_OF_CLASSES, _UNEXPLAINED_OF_NUMBERS = 0.1, 0.002
"""Below these shares of the target's variance, one column is suspect. One label wrong in fifty leaves 0.08."""
_MOST_LINES_LISTED = 10
_DATE_NAME = re.compile(r"date|datum|fecha", re.I)
_SERIAL_1950, _SERIAL_2000, _SERIAL_2035 = 18_264, 36_526, 49_310


def warn_about_totals(table: Table, numbers: Sequence[np.ndarray]) -> np.ndarray:
    """Warn of rows that sum others in these columns of the table, and return their positions."""
    if len(totals := find_totals(numbers)):
        column, several = table.columns[0], len(totals) > 1
        lines = ", ".join(map(str, column.lines[totals[:_MOST_LINES_LISTED]]))
        more = f" and {len(totals) - _MOST_LINES_LISTED:,} more" if len(totals) > _MOST_LINES_LISTED else ""
        warn(
            f"{table.origin}, {column.line_word}{'s' * several} {lines}{more}: the numbers are the sums of other rows. "
            f"A total that is kept as a row spoils every fit and score, so delete {'them' if several else 'it'}."
        )
    return totals


def warn_about_features(rows: Rows, names: Iterable[str]) -> None:
    """Warn of those among the named features that give the target away, number the rows or are not what they seem."""
    has_classes = rows.task.strata(rows.y) is not None
    # What holds for so many rows holds for all, near enough. They are shuffled, so that the file's order breaks no tie.
    sample = np.random.default_rng(0).choice(len(rows), min(len(rows), _ROWS_SAMPLED), replace=False)
    y = rows.y[sample]
    for name in names:
        drop = list_override("drop", name)
        cells = rows.X[name].array[sample]
        present = ~pd.isna(cells)
        values = cells[present].to_numpy()
        too_good = f"If that is known only once the target is, the scores are too good: add {drop}."
        if _copies_target(values, y[present], has_classes):
            warn(f"Column '{name}' copies the target, so the scores will mean nothing. Add {drop}.")
        elif _gaps_tell(~present, y):
            warn(f"Whether column '{name}' has a gap nearly determines the target. {too_good}")
        elif present.mean() > _NEARLY_ALL and _names_rows(name, values, rows.X[name]):
            warn(
                f"Column '{name}' looks like a row id or a saved index. A model can learn the order of the file "
                f"from it, which tells nothing about new rows. Add {drop}."
            )
        elif present.mean() > 0.5 and _values_tell(values, y[present], has_classes):
            warn(f"Column '{name}' alone nearly determines the target. {too_good}")
        elif _are_serial_dates(name, values):
            warn(f"Column '{name}' may hold a spreadsheet's serial dates, read as plain numbers. Save them as dates.")


def _are_serial_dates(name: str, values: np.ndarray) -> bool:
    if values.dtype == object or len(pd.unique(values)) < _ROWS_TO_JUDGE_BY:
        return False
    if _DATE_NAME.search(name):
        return bool(values.min() > _SERIAL_1950 and values.max() < _SERIAL_2035)
    return bool(values.min() > _SERIAL_2000 and values.max() < _SERIAL_2035 and (values % 1 == 0).all())


def _gaps_tell(gaps: np.ndarray, y: np.ndarray) -> bool:
    """Whether the gaps, or the filled cells, mark the rows with one value of the target."""
    if len(y) < _ROWS_TO_JUDGE_BY or (rarer := min(gaps.sum(), (~gaps).sum())) < 5:
        return False
    marked = (y == pd.Series(y[side]).mode()[0] for side in (gaps, ~gaps))
    wrong = min(np.count_nonzero(rows != side) for rows, side in zip(marked, (gaps, ~gaps), strict=True))
    return bool(wrong < _UNEXPLAINED_OF_CLASSES * rarer)


def _values_tell(values: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    """Whether rows that are neighbours by this column have nearly the same target. That needs no model."""
    if len(y) < _ROWS_TO_JUDGE_A_FIT_BY:
        return False
    is_text = values.dtype == object
    keys = pd.factorize(values)[0] if is_text else values
    order = np.argsort(keys, kind="stable")
    pairs = np.diff(keys[order]) == 0 if is_text else np.ones(len(y) - 1, dtype=bool)
    if pairs.mean() < 0.75:  # Or rows that are mere duplicates would make up the pairs.
        return False
    if has_classes:
        shares = np.bincount(y) / len(y)
        # The one change of class at each border between two is no error.
        changes = np.count_nonzero(np.diff(y[order])[pairs]) - (0 if is_text else np.count_nonzero(shares) - 1)
        is_varied = len(y) * (1 - shares.max()) >= 10
        return bool(is_varied and changes < _UNEXPLAINED_OF_CLASSES * (1 - shares @ shares) * pairs.sum())
    y = _tamed(y)
    allowed = _UNEXPLAINED_OF_NUMBERS * y.var()
    if np.mean(np.diff(y[order])[pairs] ** 2) / 2 < allowed:
        return True
    # With few rows, neighbours lie too far apart to show even a straight line.
    line = np.zeros(1) if is_text else _tamed(values)
    return bool(allowed > 0 and line.any() and 1 - np.corrcoef(line, y)[0, 1] ** 2 < _UNEXPLAINED_OF_NUMBERS)


def _tamed(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, without the outliers that would carry all the variance."""
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    return (np.clip(values, low, high) - low) / ((high - low) or 1)


def _names_rows(name: str, sample: np.ndarray, column: pd.Series) -> bool:
    is_text = sample.dtype == object
    if not is_text and (sample > np.floor(sample)).any():
        return False
    if name.startswith(UNNAMED) and not is_text:
        return True
    if len(pd.unique(sample)) <= _NEARLY_ALL * len(sample):
        return False
    values = column.dropna()
    distinct = values.nunique()
    if distinct <= _NEARLY_ALL * len(values):
        return False
    if _ID_NAME.search(name):
        return True
    if is_text:
        return distinct >= _ROWS_TO_JUDGE_BY
    return distinct == len(values) and distinct > _NEARLY_ALL * (np.ptp(values) + 1)


def _copies_target(values: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    codes, distinct = pd.factorize(values)
    targets, distinct_targets = pd.factorize(y)
    if len(distinct) < 2 or len(distinct_targets) < 2 or len(y) < _ROWS_TO_JUDGE_BY:
        return False
    one_to_one = np.array_equal(codes, targets)  # Both are numbered in the order of first appearance.
    if has_classes or values.dtype == object:
        return one_to_one and 2 * len(distinct) <= len(y)
    steps = np.diff(values[np.argsort(y)])
    monotone = one_to_one and ((steps >= 0).all() or (steps <= 0).all())  # A logarithm, say.
    return bool(monotone or abs(np.corrcoef(values, y)[0, 1]) > _COPY_CORRELATION)


def warn_about_duplicates(rows: Rows, splits: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
    """One warning if test rows have a twin, equal in every feature and the target, among their training rows."""
    digests = pd.util.hash_pandas_object(rows.X.set_index(rows.y), index=True).to_numpy()
    codes, distinct = pd.factorize(digests)
    if len(distinct) == len(rows):
        return
    twins = [int(np.isin(codes[test], codes[train], kind="table").sum()) for train, test in splits]
    if any(twins):
        share = sum(twins) / sum(len(test) for _, test in splits)
        size = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        warn(
            f"Duplicate rows lie on both sides of {np.count_nonzero(twins)} of {len(splits)} splits: {size} of "
            "the test rows are also training rows. If they are copies of one record, the scores are too good: "
            "remove them, or keep them together with data.groups."
        )
