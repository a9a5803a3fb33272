"""CSV, TSV and their like."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from charset_normalizer import CharsetMatch, from_bytes

from stacklab.core.errors import StacklabError
from stacklab.data.grid import SEARCHED_ROWS, Header, Landmarks, Row, columns_below, find_header
from stacklab.data.settings import DataSettings
from stacklab.data.table import Table, check_width

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ENCODINGS = [
    *("utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1251", "cp1250", "cp932", "cp949", "gb18030"),
]
_HOPELESS_CHAOS = 3
"""Cells full of symbols stay below this score of the library's, and UTF-16 taken for UTF-8 lies above it."""


def read_delimited(content: bytes, origin: str, landmarks: Landmarks, settings: DataSettings) -> Table:
    text, encoding = _decode(content, origin, settings.encoding, landmarks)
    lines = io.StringIO(text, newline="").readlines()
    headers = {mark: _try_separator(lines, mark, landmarks) for mark in _possible_separators(lines, settings)}
    separator = max(headers, key=lambda mark: (headers[mark].landmarks, headers[mark].filled))
    check_width(origin, headers[separator].filled, settings)
    rows = list(_rows(lines, separator, origin))[headers[separator].position :]
    notes = []
    if separator != ",":
        notes.append(f"separated by {_SEPARATORS.get(separator, repr(separator))}")
    if not encoding.startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        notes.append(f"encoded as {encoding} (set data.encoding if {word[0]!r} looks wrong)")
    if headers[separator].position:
        notes.append(f"header in line {rows[0].line}")
    return Table(origin, columns_below(rows, origin, "line"), separator, notes)


def _decode(content: bytes, origin: str, encoding: str | None, landmarks: Landmarks) -> tuple[str, str]:
    candidates = [encoding] if encoding else _ENCODINGS
    matches = from_bytes(content, threshold=_HOPELESS_CHAOS, cp_isolation=candidates, preemptive_behaviour=False)
    if not matches:
        raise StacklabError(
            f"{origin} is not text in {encoding or 'a usual encoding'}. "
            "Set data.encoding, or save it as UTF-8 CSV, Excel or Parquet."
        )
    match = min(matches, key=lambda match: _rank(match, landmarks))
    return str(match).removeprefix("\ufeff"), "cp1252" if _is_western(match) else match.encoding


def _rank(match: CharsetMatch, landmarks: Landmarks) -> tuple[bool, bool, float, bool]:
    """The library's own order is made for prose. In a table it takes valid UTF-8 for Korean, and Zürich for Chinese."""
    readable = all(text in str(match) for text in landmarks.texts)
    return match.encoding != "utf_8", not readable, match.chaos // 0.1, not _is_western(match)


def _is_western(match: CharsetMatch) -> bool:
    """Code pages that give the same text share one match, which may bear the name of any."""
    return match.encoding != "utf_8" and "cp1252" in match.could_be_from_charset


def _possible_separators(lines: list[str], settings: DataSettings) -> list[str]:
    if settings.separator:
        return [settings.separator]
    declared = re.fullmatch(r"sep=([^\"\r\n])\s*", lines[0], re.I) if lines else None  # Excel's convention.
    return [declared[1]] if declared else list(_SEPARATORS)


def _try_separator(lines: list[str], separator: str, landmarks: Landmarks) -> Header:
    rows: list[Row] = []
    with suppress(StacklabError):  # Under a wrong separator, quotes do not pair up.
        rows.extend(islice(_rows(lines, separator, ""), SEARCHED_ROWS))
    return find_header(rows, landmarks)


def _rows(lines: list[str], separator: str, origin: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for record in reader:
            if reader.line_num > start + 1:
                # A quote left open swallows the lines below it. Strict parsing tells that from a cell with a line
                # break, but is not used throughout, as it refuses a space after a closing quote.
                next(csv.reader(lines[start : reader.line_num], reader.dialect, strict=True))
            if any(cells := list(map(str.strip, record))):
                yield Row(start + 1, cells)
            start = reader.line_num
    except csv.Error as error:
        raise StacklabError(
            f"{origin}, line {start + 1} cannot be split into cells ({error}). Look for a quote that is not closed."
        ) from None
