"""Dates as people write them, and the features made from them. A date is held as days since 1970."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from stacklab.data.settings import DateOrder

_CLOCK = r"(?P<clock>(?:T|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[AP]M)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_UNMISTAKABLE = re.compile(
    rf"(?:[12]\d{{3}}(?:[-/.]\d\d?[-/.]\d\d?|-[01]\d|-?Q[1-4])"
    rf"|(?:[a-z]{{3,9}}, )?(?:{_DAY}[- ]?{_MONTH}[- ]?(?:\d\d){{1,2}}|{_MONTH}[- ](?:{_DAY},? )?\d{{4}})){_CLOCK}",
    re.I,
)
# The lookahead keeps out version numbers such as 1.2.10.
_YEAR_LAST = re.compile(
    rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)"
    rf"(?P<year>[12]\d{{3}}|\d\d){_CLOCK}",
    re.I,
)
_QUARTER = re.compile(r"-?Q([1-4])", re.I)
_FIRST_SHORT_YEAR = 69  # POSIX reads 69 as 1969 and 68 as 2068.
_CELLS_GLANCED_AT = 20
_MICROSECONDS_A_DAY = 86_400_000_000
_FIRST_DAY, _END_OF_DAYS = np.array(["0999-12-31", "3000-01-02"], dtype="datetime64[D]").astype(int)


def looks_like_date(cell: str) -> bool:
    return bool(_UNMISTAKABLE.fullmatch(cell) or _YEAR_LAST.fullmatch(cell))


def shown_order(cells: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if a date shows it: by a day above 12, or by dots, which only follow a day."""
    dates = list(filter(None, map(_YEAR_LAST.fullmatch, cells)))
    day_first, month_first = _votes(dates)
    if month_first > day_first:
        return "month_first"
    return "day_first" if day_first or any(date["mark"] == "." for date in dates) else None


def mixes_orders(cells: Iterable[str]) -> bool:
    """Whether both orders are shown by more dates than slips would explain."""
    fewer, more = sorted(_votes(list(filter(None, map(_YEAR_LAST.fullmatch, cells)))))
    return fewer > more / 20 and (fewer > 1 or more < 5)


def may_have_year_first(cells: Sequence[str], days: np.ndarray) -> bool:
    """Whether cells like 24-01-31, which gave these days, lie much closer together if their year comes first."""
    if not any(date and len(date["year"]) == 2 for date in map(_YEAR_LAST.fullmatch, cells[:_CELLS_GLANCED_AT])):
        return False
    other = parse_dates(cells, "year_first")
    if np.isnan(other).sum() > np.isnan(days).sum() or np.isnan(days).all():
        return False
    return bool(2 * np.nanstd(other) < np.nanstd(days))


def _votes(dates: list[re.Match[str]]) -> tuple[int, int]:
    """How many can only have the day first, and how many the month."""
    parts = [(int(date["first"]), int(date["second"])) for date in dates]
    return sum(first > 12 >= second for first, second in parts), sum(second > 12 >= first for first, second in parts)


def first_doubtful(cells: Iterable[str]) -> int | None:
    """The position of the first cell like 01/02/2024, whose date depends on the order of day and month."""
    dates = enumerate(map(_YEAR_LAST.fullmatch, cells))
    return next((position for position, date in dates if date and int(date["first"]) != int(date["second"])), None)


def parse_dates(cells: Sequence[str], order: DateOrder) -> np.ndarray:
    """Days since 1970, in UTC where a cell names a zone. A cell that is no date gives NaN."""
    return days_since_1970(pd.Series([_unmistakable(cell, order) for cell in cells], dtype=object))


def days_since_1970(dates: pd.Series) -> np.ndarray:
    """A year outside 1000 to 2999 gives NaN, as a date like 9999-12-31 stands for none."""
    moments = pd.DatetimeIndex(pd.to_datetime(dates, format="mixed", errors="coerce", utc=True, cache=False))
    days = moments.as_unit("us").asi8 / _MICROSECONDS_A_DAY
    return np.where((days >= _FIRST_DAY) & (days < _END_OF_DAYS), days, np.nan)


def _unmistakable(cell: str, order: DateOrder) -> str | None:
    if _UNMISTAKABLE.fullmatch(cell):
        return _QUARTER.sub(lambda quarter: f"-{3 * int(quarter[1]) - 2:02}", cell)
    if not (date := _YEAR_LAST.fullmatch(cell)):
        return None
    first, second, year = map(int, date.group("first", "second", "year"))
    day, month = (first, second) if order == "day_first" else (second, first)
    if order == "year_first":
        if year >= 100:
            return None
        year, month, day = first, second, year
    if year < 100:
        year += 1900 if year >= _FIRST_SHORT_YEAR else 2000
    return f"{year}-{month:02}-{day:02}{date['clock'] or ''}" if month <= 12 else None


def date_features(name: str, days: np.ndarray, with_hour: bool) -> dict[str, np.ndarray]:
    """The date itself, which carries a trend, and its places in the cycles of the calendar."""
    moments = pd.to_datetime(np.floor(days), unit="D")
    parts = {"month": moments.month, "day": moments.day, "weekday": moments.day_of_week + 1}
    if with_hour:
        parts["hour"] = np.round(days % 1 * 24, 6)
    return {name: days} | {f"{name}.{part}": np.asarray(values, dtype=float) for part, values in parts.items()}
