"""Excel and OpenDocument workbooks."""

import io
import zipfile
from dataclasses import replace
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

from stacklab.core.errors import StacklabError, describe, suggestion
from stacklab.data.columns.cells import cell_text, is_fraction
from stacklab.data.columns.table import Table, caseless, check_size, check_width, tidy_name
from stacklab.data.read.grid import SEARCHED_ROWS, Landmarks, Row, find_header, table_below
from stacklab.data.settings import DataSettings

Sheet = list[list[Any]]


def read_workbook(content: bytes, origin: str, landmarks: Landmarks, settings: DataSettings) -> Table:
    try:
        check_size(f"Unpacked, {origin}", _unpacked_size(content), settings)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names if settings.sheet is None else [_named_sheet(book.sheet_names, settings.sheet, origin)]
        sheets = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise StacklabError(
            f"{origin} cannot be read as a workbook ({describe(error)}). If it is a zip archive, unpack it first."
        ) from None
    name = _sheet_with_table(sheets, landmarks, origin)
    return replace(_table(sheets[name], origin, landmarks, settings), notes=[f"sheet '{name}'"])


def _unpacked_size(content: bytes) -> int:
    if not content.startswith(b"PK"):  # The old .xls format is not packed.
        return len(content)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return sum(part.file_size for part in archive.infolist())


def _named_sheet(names: list[str], given: str, origin: str) -> str:
    """By its name, or else by its place, counted from 1."""
    by_place = {str(place): name for place, name in enumerate(names, 1)}
    if found := (by_place | {caseless(name): name for name in names}).get(caseless(given)):
        return found
    raise StacklabError(f"data.sheet: {origin} has no sheet '{given}'. {suggestion(given, names)}")


def _sheet_with_table(sheets: dict[str, Sheet], landmarks: Landmarks, origin: str) -> str:
    headers = {name: find_header(_rows(sheet[:SEARCHED_ROWS]), landmarks) for name, sheet in sheets.items()}
    best = max(headers, key=lambda name: (headers[name].landmarks, headers[name].filled))
    # A sheet of notes may name the target too, but it is much narrower than the table.
    rivals = [
        name
        for name, header in headers.items()
        if header.landmarks == headers[best].landmarks > 0 and 2 * header.filled > headers[best].filled
    ]
    if len(rivals) > 1:
        listed = ", ".join(f"'{name}'" for name in rivals)
        raise StacklabError(f"Several sheets of {origin} could hold the table: {listed}. Choose one with data.sheet.")
    return best


def _table(sheet: Sheet, origin: str, landmarks: Landmarks, settings: DataSettings) -> Table:
    rows = _rows(sheet)
    header = find_header(rows, landmarks)
    check_width(origin, header.filled, settings)
    table = table_below(rows[header.position :], origin, "row")
    top = rows[header.position]
    with_fractions = {
        tidy_name(name) for i, name in enumerate(top.cells) if any(is_fraction(row[i]) for row in sheet[top.line :])
    }
    return replace(table, columns=[replace(each, has_fractions=each.name in with_fractions) for each in table.columns])


def _rows(sheet: Sheet) -> list[Row]:
    rows = (Row(line, list(map(cell_text, values))) for line, values in enumerate(sheet, 1))
    return [row for row in rows if row.filled]
