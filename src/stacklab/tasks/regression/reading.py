"""Reads a target of numbers."""

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.task import Task
from stacklab.core.task_folders import task_named
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.settings import DataSettings
from stacklab.data.target import TargetColumn, refuse_strays, refuse_too_little


def read(reading: Reading, reader: ColumnReader, settings: DataSettings, categorical: bool) -> TargetColumn:
    return read_numbers(reading, reader, settings, task_named(str(settings.task)))


def read_numbers(reading: Reading, reader: ColumnReader, settings: DataSettings, task: Task) -> TargetColumn:
    name, transform = reading.column.name, settings.target_transform
    reading = reading if reading.kind == "number" else reader.numbers(reading.column)
    row_numbers, y = read_quantities(reading, settings)
    summary = f"{task} of {f'{transform}({name})' if transform else name}, from {y.min():,.7g} to {y.max():,.7g}"
    task = task.with_positive(settings.positive)
    return TargetColumn(name, row_numbers, y, task, summary, has_thousands_commas=reading.has_thousands_commas)


def read_quantities(reading: Reading, settings: DataSettings) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a value, and their values."""
    column, values = reading.column, reading.values
    refuse_strays(reading)
    reading.refuse_if_in_doubt()
    if (infinite := np.isinf(values)).any():
        raise StacklabError(f"The target '{column.name}' is infinite: {column.cite(int(infinite.argmax()))}.")
    if settings.target_transform and (too_low := values <= -1).any():
        cited = column.cite(int(too_low.argmax()))
        raise StacklabError(f"data.target_transform=log1p needs values above -1, but '{column.name}' has {cited}.")
    y = values[~reading.gaps]
    refuse_too_little(y, column.name)
    return np.flatnonzero(~reading.gaps), np.log1p(y) if settings.target_transform else y
