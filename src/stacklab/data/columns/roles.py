"""The columns that follow a row without being features: its group, its time and its weight."""

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.data.columns.cells import Texts
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.spelling import caseless_form
from stacklab.data.columns.table import Column


def read_groups(column: Column, reader: ColumnReader) -> np.ndarray:
    """A whole number for each row's group. Even p01 and P01 are one, since only dividing a group can leak."""
    distinct, codes = reader.labels(column)
    labels = Texts(list(map(caseless_form, distinct)), codes).array()
    _require(pd.notna(labels), column, "data.groups", "a group in every row")
    groups, distinct = pd.factorize(labels)
    if len(distinct) < 2:
        raise StacklabError(f"data.groups: '{column.name}' puts all rows in one group, so they cannot be split.")
    return groups


def read_time(column: Column, reader: ColumnReader) -> np.ndarray:
    """Numbers, or days since 1970."""
    reading = reader.infer(column)
    if reading.kind == "text":
        readings = reader.numbers(column), reader.dates(column)
        reading = min(readings, key=lambda candidate: len(candidate.strays))
    time = _finite(reading, "data.time", "a date or a number in every row")
    if (time == time[0]).all():
        raise StacklabError(f"data.time: '{column.name}' is the same in every row, so it gives them no order.")
    return time


def read_weight(column: Column, reader: ColumnReader) -> np.ndarray:
    weight = _finite(reader.numbers(column), "data.weight", "a finite number in every row")
    _require(weight >= 0, column, "data.weight", "weights of zero or more")
    if not weight.any():
        raise StacklabError(f"data.weight: '{column.name}' is zero in every row.")
    return weight


ROLES = {"groups": read_groups, "time": read_time, "weight": read_weight}


def _finite(reading: Reading, key: str, need: str) -> np.ndarray:
    reading.refuse_if_in_doubt()
    _require(np.isfinite(reading.values), reading.column, key, need)
    return reading.values


def _require(fine: np.ndarray, column: Column, key: str, need: str) -> None:
    if not fine.all():
        raise StacklabError(f"{key} needs {need}, but '{column.name}' has {column.cite(int(fine.argmin()))}.")
