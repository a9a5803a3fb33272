"""Reads a target of numbers, and the levels of its quantiles."""

import numpy as np

from stacklab.core.task_folders import task_named
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.settings import DataSettings
from stacklab.data.target import TargetColumn
from stacklab.tasks.regression.reading import read_numbers

_USUAL_LEVELS = [0.1, 0.5, 0.9]


def read(reading: Reading, reader: ColumnReader, settings: DataSettings, categorical: bool) -> TargetColumn:
    task = task_named(str(settings.task), np.unique(settings.quantiles or _USUAL_LEVELS))
    return read_numbers(reading, reader, settings, task)
