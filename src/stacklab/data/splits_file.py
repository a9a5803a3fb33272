"""A file of splits: one line for each data row and one column for each split, holding train or test."""

from pathlib import Path

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.paths import existing_file
from stacklab.data.files import read_table
from stacklab.data.grid import Landmarks
from stacklab.data.settings import DataSettings
from stacklab.data.sources import BUILTIN
from stacklab.data.table import UNNAMED, Column

SOLARI_SPLITS: Path = BUILTIN / "solari.splits.csv"
_SIDES = ("train", "test")


def read_splits(path: str | Path, total_rows: int) -> dict[str, np.ndarray]:
    """For each split's name, which of all the data rows are its test rows."""
    table = read_table(existing_file(path, "splits.path"), Landmarks(_SIDES, below_header=True), DataSettings())
    if len(table) != total_rows:
        raise StacklabError(
            f"splits.path: {table.origin} has {len(table):,} rows below its header, but the data has {total_rows:,}. "
            "It needs a header that names the splits, then one line for each data row, with or without a target."
        )
    columns = [column for column in table.columns if not _is_saved_index(column)] or table.columns
    return {column.name: _is_test(column, table.origin) for column in columns}


def _is_saved_index(column: Column) -> bool:
    return column.name.startswith(UNNAMED) and all(map(str.isdecimal, column.cells))


def _is_test(column: Column, origin: str) -> np.ndarray:
    sides = [cell.lower() for cell in column.cells]
    split = f"splits.path: split '{column.name}' of {origin}"
    if (wrong := next((position for position, side in enumerate(sides) if side not in _SIDES), None)) is not None:
        raise StacklabError(f"{split} has {column.cite(wrong)}. Every cell must be train or test.")
    if lacking := [side for side in _SIDES if side not in sides]:
        raise StacklabError(f"{split} has no {lacking[0]} rows.")
    return np.array(sides) == "test"
