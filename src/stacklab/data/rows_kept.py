"""Decides which lines of a table are rows of data, and reads their columns."""

from dataclasses import dataclass

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.data.checks.second_header import count_header_lines
from stacklab.data.checks.totals import find_summaries
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.table import Table
from stacklab.data.settings import DataSettings
from stacklab.data.target import TargetColumn, read_target

SECOND_HEADER = "units or a second header"


@dataclass(frozen=True, eq=False)
class KeptRows:
    """A table without its second header, its totals and its rows that have no target."""

    table: Table
    row_numbers: np.ndarray
    """The position of each row in the whole table."""
    header_lines: int
    without_target: int
    target: TargetColumn
    readings: dict[str, Reading]
    """Of every column but those of the target."""
    reader: ColumnReader


def keep_data_rows(whole: Table, target_name: str, is_categorical: bool, settings: DataSettings) -> KeptRows:
    header_lines = count_header_lines(whole)
    table, row_numbers = whole.without(np.arange(header_lines), SECOND_HEADER), np.arange(header_lines, len(whole))
    while True:
        reader = ColumnReader(table, settings)
        target = read_target(table.column(target_name, "data.target"), reader, settings, is_categorical)
        kept = table.take(target.row_numbers)
        readings = {column.name: reader.infer(column) for column in kept.columns if column.name != target.name}
        amounts = reader.numbers(kept.column(target.name, "data.target"))
        summaries = target.row_numbers[find_summaries([amounts, *readings.values()])]
        if not len(summaries):
            if target.fault:
                raise StacklabError(target.fault)
            without_target = len(table) - len(kept)
            readings = {name: reading for name, reading in readings.items() if name not in target.other_columns}
            return KeptRows(
                kept, row_numbers[target.row_numbers], header_lines, without_target, target, readings, reader
            )
        # A total can change what a column is read as: below 0 and 1 it looks like a third class. So read again.
        table, row_numbers = table.without(summaries, "a total or an average"), np.delete(row_numbers, summaries)
