"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and 12-, $12, 12% and 12 kg."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from math import nan

import numpy as np

_CURRENCIES = "$€£¥₹₩₽"
SYMBOLS = _CURRENCIES + "%"
"""Units that cannot be mistaken for part of a name, as the G of 5G can."""

_VOTES = 25
_TYPOGRAPHY = str.maketrans("−–－．，’\xa0\u202f\u2009", "---.,'   ")
_PLAIN = {mark: re.compile(rf"[-+0-9eE{mark}]*") for mark in ".,"}


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(
        rf"""(?P<bracket>\()?
        (?P<sign>[-+]?) (?:(?P<currency>[A-Z]{{0,2}}[{_CURRENCIES}])\ ?(?P<late_sign>-?))?
        (?:(?P<whole>{grouped}|\d+) | (?=[{decimal}]\d)) (?:[{decimal}](?P<fraction>\d*))?
        (?:[eE](?P<exponent>[-+]?\d{{1,3}}))? (?P<last_sign>-?)
        (?:\ ?(?P<unit>[{SYMBOLS}]|(?:°|[^\W\d_])[\w/°]{{0,9}}))?
        (?(bracket)\))""",
        re.VERBOSE,
    )


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_INFINITY = re.compile(r"[-+]?(inf|infinity)", re.I)


def parse_numbers(cells: Sequence[str], decimal: str) -> tuple[np.ndarray, str]:
    """The cells' values and their commonest unit. A cell that is no number, or has another unit, gives NaN."""
    # Adding zero turns -0 into 0, as a spreadsheet does, so that a table has one fingerprint in every format.
    if _PLAIN[decimal].fullmatch("".join(cells)):
        with suppress(ValueError):
            return np.array([float(cell.replace(",", ".")) if cell else nan for cell in cells]) + 0.0, ""
    parsed = {cell: _parse(cell, decimal) for cell in set(cells)}
    numbers = [parsed[cell] for cell in cells]
    units = Counter(number[1] for number in numbers if number)
    unit = max(units, key=units.__getitem__, default="")
    # A bare 5 among $5 is the same amount. Among 5% or 5k it is on another scale, or may be.
    accepted = {unit, ""} if unit.endswith(tuple(_CURRENCIES)) else {unit}
    values = [number[0] if number and (number[1] in accepted or number[0] == 0) else nan for number in numbers]
    return np.array(values, dtype=float) + 0.0, unit


def _parse(cell: str, decimal: str) -> tuple[float, str] | None:
    match = _NUMBER[decimal].fullmatch(cell if cell.isascii() else cell.translate(_TYPOGRAPHY))
    if match is None:
        return (float(cell), "") if cell.isascii() and _INFINITY.fullmatch(cell) else None
    bracket, sign, currency, late_sign, whole, fraction, exponent, last_sign, unit = match.groups("")
    minus = "-" if bracket or "-" in (sign, late_sign, last_sign) else ""
    digits = whole if whole.isdigit() else re.sub(r"\D", "", whole)
    # 12% is 0.12, as in a spreadsheet. Moving the exponent rounds once, where dividing would round twice.
    power = int(exponent or 0) - 2 * (unit == "%")
    return float(f"{minus}{digits}.{fraction}e{power}"), currency + unit


def shown_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells can be read in only one way."""
    readable = ([mark for mark in ".," if _parse(cell, mark)] for cell in cells if "." in cell or "," in cell)
    votes = Counter(islice((marks[0] for marks in readable if len(marks) == 1), _VOTES))
    return max(votes, key=votes.__getitem__, default=None)


def first_ambiguous(cells: Iterable[str]) -> int | None:
    """The position of the first cell like 1.234, whose value depends on the decimal mark."""
    marked = ((position, cell) for position, cell in enumerate(cells) if "." in cell or "," in cell)
    return next((position for position, cell in marked if _parse(cell, ".") and _parse(cell, ",")), None)
