"""Tables whose cells have types: Parquet files and DataFrames."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from stacklab.core.errors import StacklabError, describe
from stacklab.data.columns.cells import is_fraction, plain
from stacklab.data.columns.table import Column, Table, check_size, check_width, tidy_name
from stacklab.data.settings import DataSettings


def read_parquet(content: bytes, origin: str, settings: DataSettings) -> Table:
    import pyarrow.parquet  # Most runs never need it.

    try:
        meta = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        check_width(origin, meta.num_columns, settings)
        stored = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
        # Runs of one value take next to no room in the file, so count the cells too.
        check_size(f"Unpacked, {origin}", max(stored, 8 * meta.num_rows * meta.num_columns), settings)
        frame = pd.read_parquet(pa.BufferReader(content), dtype_backend="pyarrow")
    except (pa.ArrowException, OSError) as error:
        raise StacklabError(f"{origin} cannot be read as Parquet ({describe(error)}). Save it again.") from None
    # Parquet itself keeps only categories of text. Of the others, pandas leaves a note.
    noted = (meta.schema.to_arrow_schema().pandas_metadata or {}).get("columns", [])
    return table_from_frame(
        frame, origin, {str(note["name"]) for note in noted if note["pandas_type"] == "categorical"}
    )


def table_from_frame(frame: pd.DataFrame, origin: str, categorical: Collection[str] = ()) -> Table:
    """An index that has a name counts as a column."""
    if named_levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named_levels)
    lines = np.arange(1, len(frame) + 1)
    return Table(origin, [_column(str(name), cells, lines, str(name) in categorical) for name, cells in frame.items()])


def _column(name: str, stored: pd.Series, lines: np.ndarray, categorical: bool) -> Column:
    cells, dtype = plain(stored), stored.dtype
    has_fractions = cells.dtype == object and any(map(is_fraction, cells))
    is_dictionary = isinstance(dtype, pd.ArrowDtype) and pa.types.is_dictionary(dtype.pyarrow_dtype)
    return Column(
        tidy_name(name), cells, lines, "row", has_fractions, categorical or is_dictionary or dtype == "category", name
    )
