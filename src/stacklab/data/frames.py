"""Tables whose cells have types: Parquet files and DataFrames."""

import datetime
import io
from typing import Any

import pandas as pd
import pyarrow as pa

from stacklab.core.errors import StacklabError, describe
from stacklab.data.settings import DataSettings
from stacklab.data.table import Column, Table, check_size, check_width, tidy_name

_EXACT_WHOLE_NUMBERS = 2**53


def read_parquet(content: bytes, origin: str, settings: DataSettings) -> Table:
    import pyarrow.parquet  # Most runs never need it.

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        meta = file.metadata
        check_width(origin, meta.num_columns, settings)
        stored = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
        # Runs of one value take next to no room in the file, so count the cells too.
        check_size(f"Unpacked, {origin}", max(stored, 8 * meta.num_rows * meta.num_columns), settings)
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise StacklabError(f"{origin} cannot be read as Parquet ({describe(error)}). Save it again.") from None
    return table_from_frame(frame, origin)


def table_from_frame(frame: pd.DataFrame, origin: str) -> Table:
    if named_levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named_levels)
    lines = range(1, len(frame) + 1)
    return Table(origin, [_column(tidy_name(str(name)), values, lines) for name, values in frame.items()])


def _column(name: str, values: pd.Series, lines: range) -> Column:
    if values.dtype.kind == "f" and (values % 1 > 0).any():
        # Faster than Python, and writes a float32 with the digits that a CSV file would have.
        cells = pa.array(values, from_pandas=True).cast(pa.string()).fill_null("").to_pylist()
        return Column(name, cells, lines, "row", stored_as_numbers=True)
    objects = values.astype(object).where(values.notna(), None).tolist()
    return Column(name, list(map(cell_text, objects)), lines, "row", any(map(is_fraction, objects)))


def is_fraction(value: object) -> bool:
    return pd.api.types.is_number(value) and "." in cell_text(value)


def cell_text(value: Any) -> str:
    """A typed cell as a clean CSV file would hold it."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT_WHOLE_NUMBERS:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    return "" if value is None else str(value)
