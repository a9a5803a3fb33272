"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and 12-, $12, 12% and 12 kg."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from math import nan

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_CURRENCIES = "$€£¥₹₩₽"
SYMBOLS = _CURRENCIES + "%"
"""Units that cannot be mistaken for part of a name, as the G of 5G can."""

_SCALES = {"%", "k", "m", "b", "mn", "bn", "mio", "mil"}
_VOTES = 25
_FIRST_LOOK = 100
_CELLS_SEARCHED = 1000
_TYPOGRAPHY = str.maketrans("−–－．，’\xa0\u202f\u2009", "---.,'   ")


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


def plain_numbers(cells: pd.Series, decimal: str, gap_marks: frozenset[str]) -> np.ndarray | None:
    """The quick way, for texts that are all bare numbers or gaps. Arrow rounds exactly as Python's float does."""
    if len(cells) > _CELLS_SEARCHED and plain_numbers(cells.iloc[:_FIRST_LOOK], decimal, gap_marks) is None:
        return None
    texts = pa.array(cells.array)
    if gap_marks:
        texts = pc.utf8_trim_whitespace(texts)
        texts = pc.if_else(pc.is_in(pc.utf8_lower(texts), pa.array(["", *gap_marks], texts.type)), None, texts)
    if decimal == ",":
        texts = pc.replace_substring(pc.replace_substring(texts, ".", "?"), ",", ".")
    try:
        # Adding zero turns -0 into 0, as a spreadsheet does, so that a table has one fingerprint in every format.
        return texts.cast(pa.float64()).to_numpy(zero_copy_only=False) + 0.0
    except pa.ArrowInvalid:
        return None


def parse_numbers(
    cells: Sequence[str], decimal: str, counts: np.ndarray | None = None, expected: str | None = None
) -> tuple[np.ndarray, str]:
    """The cells' values and their commonest unit. A cell that is no number, or has another unit, gives NaN.

    With an `expected` unit, the cells that have it or none are read, whichever is commonest.
    """
    numbers = [_parse(cell, decimal) for cell in cells]
    units: Counter[str] = Counter()
    for position, number in enumerate(numbers):
        # Zero is the same in every unit, so people often write it with none.
        if number and (number != (0, "") or expected is not None):
            units[number[1]] += 1 if counts is None else counts[position]
    unit = max(units, key=units.__getitem__, default="")
    accepted = {unit_key(expected or "%"), ""} if expected is not None else {unit_key(unit)}
    if expected is None and (implied := _unit_of_bare_numbers(units, list(filter(None, numbers)))):
        unit, accepted = implied, {unit_key(implied), ""}
    values = [
        number[0] if number and (unit_key(number[1]) in accepted or number[0] == 0) else nan for number in numbers
    ]
    return np.array(values, dtype=float) + 0.0, unit


def _unit_of_bare_numbers(units: Counter[str], numbers: list[tuple[float, str]]) -> str:
    """The unit that bare numbers have. A bare 5 among $5 or 5 kg has that unit, but among 5% or 5k it may not."""
    unit = next((unit for unit, _ in units.most_common() if unit), "")
    if not unit or "" not in units or is_currency(unit):
        return unit if "" in units else ""
    if len(set(map(unit_key, units))) > 2 or unit.lstrip(_CURRENCIES).lower() in _SCALES:
        return ""
    bare, marked = ([value for value, own in numbers if bool(own) == has_unit and value] for has_unit in (False, True))
    fewer, more = sorted([bare, marked], key=len)
    return unit if fewer and min(more) <= np.median(fewer) <= max(more) else ""


def unit_key(unit: str) -> str:
    """The same for kg and KG, but not for mW and MW."""
    return unit if len(unit) < 2 or unit[0] in "mM" else unit.lower()


def looks_like_number(cell: str) -> bool:
    return any(_parse(cell, decimal) for decimal in _NUMBER)


def is_currency(unit: str) -> bool:
    return unit.endswith(tuple(_CURRENCIES))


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


def shown_decimal(cells: pd.Series) -> str | None:
    """The decimal mark, if some cells can be read in only one way."""
    if _shows_only_points(cells):
        return "."
    votes: Counter[str] = Counter()
    for _, marks, count in islice((cell for cell in _marked(cells) if len(cell[1]) == 1), _VOTES):
        votes[marks] += count
    return max(votes, key=votes.__getitem__, default=None)


def _shows_only_points(cells: pd.Series) -> bool:
    """The usual case. Only a comma, or a number such as 1.234.567, could speak for a decimal comma."""
    if holds(cells, ","):
        return False
    first = [cell for cell in pa.array(cells.array)[:_VOTES].to_pylist() if cell and "." in cell]
    return all(cell.count(".") == 1 for cell in first) and any(_readable_with(cell) == "." for cell in first)


def first_ambiguous(cells: pd.Series) -> str | None:
    """The first cell like 1.234, whose value depends on the decimal mark."""
    return next((cell for cell, marks, _ in _marked(cells) if len(marks) == 2), None)


def is_written_with(cells: pd.Series, marks: str) -> bool:
    """Whether some cell is a number with no other marks than these: a decimal mark, and perhaps one for thousands."""
    return any(
        readable == marks[0] or (marks[0] in readable and all(mark in marks for mark in ".," if mark in cell))
        for cell, readable, _ in islice(_marked(cells), _CELLS_SEARCHED)
    )


def holds(cells: pd.Series, character: str) -> bool:
    """Whether any text has this character. Searching the raw bytes first rules out most columns very quickly."""
    texts = pa.array(cells.array)
    buffers = (chunk.buffers()[2] for chunk in getattr(texts, "chunks", [texts]))
    in_bytes = any(character.encode() in bytes(buffer or b"") for buffer in buffers)
    return in_bytes and bool(pc.any(pc.match_substring(texts, character)).as_py())


def _marked(cells: pd.Series) -> Iterator[tuple[str, str, int]]:
    """The cells with a point or a comma, the decimal marks under which each is a number, and how often it comes."""
    if not holds(cells, ".") and not holds(cells, ","):
        return
    every = pa.array(cells.array)
    for texts in (every[:_FIRST_LOOK], every[_FIRST_LOOK:]):  # Most often, the first is enough.
        found = texts.filter(pc.match_substring_regex(texts, "[.,]")).value_counts()
        for cell, count in zip(found.field(0).to_pylist(), found.field(1).to_pylist(), strict=True):
            yield cell, _readable_with(cell), count


def _readable_with(cell: str) -> str:
    return "".join(mark for mark in ".," if _parse(cell.strip(), mark))
