"""CSV files in which no text cell runs as a formula."""

import csv
import re
from pathlib import Path
from typing import TextIO

import pandas as pd

# Text that already starts with apostrophes is guarded too, so that the guard can be undone exactly.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_HARMLESS = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?|[+-]")


def guard(cell: object) -> object:
    """The cell, with an apostrophe before it if a spreadsheet would run it."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell):
        return f"'{cell}"
    return cell


def unguard(cell: object) -> object:
    return cell[1:] if isinstance(cell, str) and cell == guard(cell[1:]) else cell


def write_csv(table: pd.DataFrame, destination: Path | TextIO) -> None:
    """Write the table as CSV, with `guard` applied to every text cell."""
    guarded = table.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(guard))
    # The csv module leaves a lone carriage return unquoted, and what follows it would start a row, unguarded.
    texts = [*table.columns, *table.select_dtypes(exclude="number").to_numpy().ravel()]
    quoting = csv.QUOTE_NONNUMERIC if any("\r" in str(text) for text in texts) else csv.QUOTE_MINIMAL
    guarded.rename(columns=guard).to_csv(destination, index=False, lineterminator="\n", quoting=quoting)
