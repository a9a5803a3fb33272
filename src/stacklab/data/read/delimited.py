"""CSV, TSV and their like."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stacklab.core.errors import StacklabError
from stacklab.data.columns.cells import TEXT, cell_text
from stacklab.data.columns.table import Column, Table, check_width
from stacklab.data.read.grid import (
    SEARCHED_ROWS,
    Header,
    Landmarks,
    Row,
    find_header,
    is_footer,
    named_columns,
    table_below,
)
from stacklab.data.settings import DataSettings

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1250", "cp932", "cp949", "gb18030"),
]
"""The encodings in which spreadsheets save. A table has few words, so allowing rare ones leads to wrong guesses."""
_HEAD_LINES, _HEAD_BYTES = 1000, 2**21
_BLOCK_BYTES, _BYTES_A_COLUMN = 2**23, 2**13
"""Arrow makes an array for each column of each block, so a wide table needs large blocks."""


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The csv module's limit holds for the whole process, so the caller's own is put back."""
    earlier = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(earlier)


@_cells_of_any_length()
def read_delimited(content: bytes, origin: str, landmarks: Landmarks, settings: DataSettings) -> Table:
    """Arrow splits a clean UTF-8 file. Any other is split line by line, which is slower and can say what is wrong."""
    with suppress(UnicodeDecodeError, pa.ArrowInvalid, StacklabError):
        head = b"".join(io.BytesIO(content).readlines(_HEAD_BYTES)[:_HEAD_LINES])
        if settings.encoding in (None, "utf-8") and b"\0" not in head:
            lines = io.StringIO(head.decode("utf-8-sig"), newline="").readlines()
            separator, position = _layout(lines, origin, landmarks, settings)
            for header in islice(_rows(lines, separator, origin), position, position + 1):
                start = len(head) - len("".join(lines[header.line - 1 :]).encode())
                if columns := _clean_columns(content, start, header, separator):
                    return Table(origin, columns, separator, _notes(separator, header.line if position else 0))
    text, encoding = _decode(content, origin, settings.encoding)
    lines = io.StringIO(text, newline="").readlines()
    separator, position = _layout(lines, origin, landmarks, settings)
    rows = list(_rows(lines, separator, origin))[position:]
    notes = _notes(separator, rows[0].line if position else 0)
    if not encoding.startswith("utf") and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        notes.append(f"encoded as {encoding} (set data.encoding if {word[0]!r} looks wrong)")
    return replace(table_below(rows, origin, "line"), separator=separator, notes=notes)


def _layout(lines: list[str], origin: str, landmarks: Landmarks, settings: DataSettings) -> tuple[str, int]:
    """The separator, and the position of the header among the rows."""
    headers = {mark: _try_separator(lines, mark, landmarks) for mark in _possible_separators(lines, settings)}
    separator = max(headers, key=lambda mark: (headers[mark].landmarks, headers[mark].filled))
    check_width(origin, headers[separator].filled, settings)
    return separator, headers[separator].position


def _notes(separator: str, header_line: int) -> list[str]:
    notes = [] if separator == "," else [f"separated by {_SEPARATORS.get(separator, repr(separator))}"]
    return [*notes, f"header in line {header_line}"] if header_line else notes


def _clean_columns(content: bytes, start: int, header: Row, separator: str) -> list[Column] | None:
    """None unless each line from the header at `start` is one row, and the last is no footer. Cells stay as written."""
    quoted = b'"' in content
    if separator == " " or not separator.isascii() or (quoted and _has_space_before_quote(content, separator)):
        return None
    keys = [str(position) for position in range(len(header.cells))]
    block_bytes = min(max(_BLOCK_BYTES, _BYTES_A_COLUMN * len(keys)), 2**30)
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content)[start:],
        pyarrow.csv.ReadOptions(column_names=keys, block_size=block_bytes),
        pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, newlines_in_values=quoted),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(keys, pa.large_string()), null_values=[""], strings_can_be_null=True
        ),
    )
    if quoted and len(table) != content.count(b"\n", start, -1) + 1:
        return None
    table = table.slice(1)
    is_header = _rows_equal_to(table, header.cells) & (len(keys) > 1)
    kept = np.flatnonzero(~_rows_equal_to(table, [""] * len(keys)) & ~is_header)
    if not len(kept) or is_footer(Row(0, [cell_text(cells[kept[-1]].as_py()) for cells in table]), [], header.filled):
        return None
    body = table.slice(0, len(kept)) if kept[-1] + 1 == len(kept) else table.take(kept)
    by_column = [pd.Series(pd.arrays.ArrowStringArray(cells, dtype=TEXT), copy=False) for cells in body]
    return named_columns(header.cells, by_column, header.line + 1 + kept, "line")


def _has_space_before_quote(content: bytes, separator: str) -> bool:
    """Arrow would take such a quote for a part of the cell."""
    return b' "' in content and any(f'{lead} "'.encode() in content for lead in (separator, " ", "\n"))


def _rows_equal_to(table: pa.Table, cells: list[str]) -> np.ndarray:
    equal = np.ones(len(table), dtype=bool)
    for column, cell in zip(table, cells, strict=True):
        if not equal.any():
            break
        equal[equal] = pc.equal(pc.utf8_trim_whitespace(column.filter(equal)).fill_null(""), cell).to_numpy()
    return equal


def _decode(content: bytes, origin: str, given: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    encoding = given or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding:
        with suppress(UnicodeError):
            return content.decode(encoding).removeprefix("\ufeff"), codecs.lookup(encoding).name
    raise StacklabError(
        f"{origin} is not text in {given or 'a usual encoding'}. "
        "Set data.encoding, or save it as UTF-8 CSV, Excel or Parquet."
    )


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
