"""A file of splits: one line for each data row and one column for each split, holding train or test."""

from pathlib import Path

import numpy as np

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.paths import existing_file
from stacklab.data.columns.table import UNNAMED, Column
from stacklab.data.read.files import read_table
from stacklab.data.read.grid import Landmarks
from stacklab.data.settings import DataSettings
from stacklab.data.sources import BUILTIN, BUILTIN_PREFIX

SOLARI_SPLITS: Path = BUILTIN / "solari.splits.csv"
_SIDES = ("train", "test")


def read_splits(path: str | Path, total_rows: int) -> dict[str, np.ndarray]:
    """For each split's name, which of all the data rows are its test rows."""
    if str(path).startswith(BUILTIN_PREFIX):
        shipped = {file.name.partition(".")[0]: file for file in sorted(BUILTIN.glob("*.splits.*"))}
        if (name := str(path).removeprefix(BUILTIN_PREFIX)) not in shipped:
            raise unknown_name("built-in splits file", name, shipped)
        path = shipped[name]
    table = read_table(existing_file(path, "splits.path"), Landmarks(_SIDES, below_header=True), DataSettings())
    if len(table) != total_rows:
        raise StacklabError(
            f"splits.path: {table.origin} has {len(table):,} rows below its header, but the data has {total_rows:,}. "
            "It needs a header that names the splits, then one line for each data row, with or without a target."
        )
    columns = [column for column in table.columns if not _is_saved_index(column)] or table.columns
    return {column.name: _is_test(column, table.origin) for column in columns}


def _is_saved_index(column: Column) -> bool:
    return column.name.startswith(UNNAMED) and bool(column.written.str.strip().str.isdecimal().all())


def _is_test(column: Column, origin: str) -> np.ndarray:
    sides = np.array([cell.lower() for cell in column.texts.distinct])
    is_train, is_test = ((sides == side)[column.texts.codes] for side in _SIDES)
    split = f"splits.path: split '{column.name}' of {origin}"
    if (wrong := ~is_train & ~is_test).any():
        raise StacklabError(f"{split} has {column.cite(wrong.argmax())}. Every cell must be train or test.")
    if is_train.all() or is_test.all():
        raise StacklabError(f"{split} has no {'test' if is_train.any() else 'train'} rows.")
    return is_test
