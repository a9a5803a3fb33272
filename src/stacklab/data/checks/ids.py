"""Finds the columns that name rows, or that name the people and things which have several rows."""

import re

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from stacklab.data.columns.table import UNNAMED

_ID = re.compile(r"(^| )(id|uid|uuid|guid|identifier)( |$)|^(row|record|user|customer|patient|order|passenger)id$")
_INDEX = re.compile(r"(index|idx|key|no|nr|num|#|№|level 0|index level 0|row|rownames|row (names?|no|num|number))")
_SERIAL = re.compile(r"(^| )(no|nr|num|number|key|code|ref|serial|#)$")
_COUNTER = re.compile(r"(^| )(index|idx|obs|observation|record|case|sample|seq|line|entry|nummer)$|^[ni]$|^sno$")
_TIME = re.compile(r"(^| )(t|time|year|quarter|month|week|day|date|hour|minute|second|period|step|age)s?( |$)")
_OWNER = re.compile(r"(patient|customer|client|subject|participant|user|person|student|household|animal)( name)?")
_NEARLY_ALL = 0.95
_FEWEST_ROWS = 20
_FEWEST_OWNERS = 10
_FIRST_LOOK = 200


def is_row_id(name: str, column: ExtensionArray | np.ndarray, y: np.ndarray) -> bool:
    """Whether the column only numbers or names the rows. Pass only one of any rows that are equal in every column."""
    if isinstance(column, np.ndarray):
        if not _are_whole(column[:_FIRST_LOOK]):
            return False
        if name.startswith(UNNAMED) and (np.diff(column) == 1).mean() > 0.5:
            return True  # The index of tables that were joined starts again with each.
    if not _name_one_row_each(column):
        return False
    words, cells = _words(name), pd.Series(column, copy=False)
    if name.startswith(UNNAMED) or _ID.search(words) or _INDEX.fullmatch(words):
        return True
    if len(cells) < _FEWEST_ROWS or _TIME.search(words):
        return False
    if cells.dtype == "str":
        return True
    values = cells.dropna().to_numpy()
    if _SERIAL.search(words) and values.min() >= 1000 and values.max() < 10 * values.min():
        return True
    is_named_so = _SERIAL.search(words) or _COUNTER.search(words)
    return counts_rows(values) and bool(is_named_so or _ranks(values, y[cells.notna().to_numpy()]))


def may_name_rows(values: np.ndarray) -> bool:
    """Whether the column has a whole number of its own in every row."""
    return _are_whole(values[:_FIRST_LOOK]) and _name_one_row_each(values) and len(pd.unique(values)) == len(values)


def counts_rows(values: np.ndarray) -> bool:
    """Whether these are whole numbers in a row, in any order and with few left out."""
    return _are_whole(values) and len(np.unique(values)) == len(values) > _NEARLY_ALL * (np.ptp(values) + 1)


def is_named_as_time(name: str) -> bool:
    return bool(_TIME.search(_words(name)))


def is_repeated_id(name: str, values: ExtensionArray | np.ndarray) -> bool:
    """Whether the column seems to name patients, customers or the like, many of whom have several rows."""
    words = _words(name)
    if not (_ID.search(words) or _OWNER.fullmatch(_SERIAL.sub("", words))):
        return False
    cells = pd.Series(values)
    return _FEWEST_OWNERS <= cells.nunique() <= _NEARLY_ALL * cells.count()


def _words(name: str) -> str:
    """`PassengerId` gives `passenger id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|[#№]", spaced)).lower()


def _are_whole(values: np.ndarray) -> bool:
    return not (values > np.floor(values)).any()


def _name_one_row_each(column: ExtensionArray | np.ndarray) -> bool:
    first = column[:_FIRST_LOOK]  # Most columns are ruled out by their first cells.
    if 2 * _count_distinct(first) < len(first) or _count_distinct(column) <= _NEARLY_ALL * len(column):
        return False
    return not isinstance(column, np.ndarray) or _are_whole(column)


def _count_distinct(column: ExtensionArray | np.ndarray) -> int:
    return int(np.count_nonzero(pd.notna(pd.unique(column))))


def _ranks(counter: np.ndarray, y: np.ndarray) -> bool:
    """Whether the rows were sorted by the target and then numbered."""
    steps = np.diff(y[np.argsort(counter)])
    if np.count_nonzero(steps) < min(len(np.unique(y)), _FEWEST_OWNERS):
        # Each class is one run of rows. A measurement with a threshold would rarely start at 0 or 1 as well.
        return bool(counter.min() in (0, 1))
    if (steps < 0).any() and (steps > 0).any():
        return False
    # A target that follows the count rises in even steps. Sorted draws leave steps of every size.
    earlier, later = np.abs(steps[:-1]), np.abs(steps[1:])
    return bool((3 * np.minimum(earlier, later) <= np.maximum(earlier, later)).mean() > 1 / 3)
