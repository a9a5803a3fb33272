"""The cells of a pandas column, of whatever type: their values where the type gives them, and else their text."""

import datetime
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from stacklab.data.columns.dates import days_since_1970

ColumnKind = Literal["number", "text", "date"]
TEXT = pd.api.types.pandas_dtype("str")
"""Looking the type up by its name for each of 20,000 columns would take seconds."""
SECONDS = "s"
"""The unit of durations and times of day."""

_EXACT_WHOLE_NUMBERS = 2**53
_NO_SINGLE_VALUE = (list, dict, set, np.ndarray, complex, np.complexfloating)


class Typed(NamedTuple):
    """Values that need no parsing: floats or days since 1970, with NaN for a gap."""

    kind: ColumnKind
    values: np.ndarray
    unit: str = ""
    fingerprint_text: bool = False
    """Stored runs are paired by a fingerprint of the table, in which these types count as their text."""


class Texts(NamedTuple):
    """A column as text, in a form that lets each distinct cell be parsed once."""

    distinct: list[str]
    """Without spaces around them. The last is the empty text, which is a gap."""
    codes: np.ndarray
    """For each row, a position in `distinct`."""

    @classmethod
    def of(cls, cells: pd.Series) -> "Texts":
        if cells.dtype == object:  # To Python, True equals 1, and a list has no hash.
            cells = cells.where(cells.notna(), None).map(cell_text)
        codes, distinct = pd.factorize(_widened(cells) if cells.dtype.kind == "f" else cells)
        return cls([*map(cell_text, distinct.tolist()), ""], codes % (len(distinct) + 1))

    @classmethod
    def of_texts(cls, texts: pd.api.extensions.ExtensionArray) -> "Texts":
        """The reverse of `array`."""
        codes, distinct = pd.factorize(texts)
        return cls([*distinct.tolist(), ""], codes % (len(distinct) + 1))

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.distinct))

    def array(self) -> pd.api.extensions.ExtensionArray:
        """A `str` for each row, with NaN for a gap."""
        return pd.array([text or None for text in self.distinct], dtype="str").take(self.codes)


def plain(cells: pd.Series) -> pd.Series:
    """The same cells in a plain type, without storage details such as sparseness."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = cells.cat.categories
        levels = levels.astype(object) if levels.dtype.kind in "iu" else levels  # Or a gap would make floats of them.
        cells = pd.Series(levels.array.take(cells.cat.codes.to_numpy(), allow_fill=True))
    if isinstance(cells.dtype, pd.SparseDtype):
        return cells.sparse.to_dense()
    if isinstance(cells.dtype, pd.ArrowDtype) and cells.dtype.kind not in "iu":
        array = pa.array(cells)
        if pa.types.is_dictionary(array.type):
            return plain(pd.Series(pd.arrays.ArrowExtensionArray(array.cast(array.type.value_type))))
        if pa.types.is_time(array.type):  # Python's times have no nanoseconds.
            array = array.cast(pa.time64("us"), safe=False)
        return plain(array.to_pandas(integer_object_nulls=True, date_as_object=False))
    return cells


def typed(cells: pd.Series) -> Typed | None:
    """None unless the cells are all numbers, all dates or all spans of time."""
    match pd.api.types.infer_dtype(cells):
        case "floating" | "integer" | "mixed-integer-float" | "decimal":
            return Typed("number", _widened(cells))
        case "datetime64" | "datetime" | "date":
            return Typed("date", days_since_1970(cells))
        case "timedelta64" | "timedelta":
            return Typed("number", (pd.to_timedelta(cells) / pd.Timedelta(seconds=1)).to_numpy(), SECONDS, True)
        case "time":
            return Typed(
                "number", cells.map(_since_midnight, na_action="ignore").to_numpy(float, na_value=np.nan), SECONDS, True
            )
        case "period" if not (periods := pd.PeriodIndex(cells)).freqstr.startswith("Y"):  # A year is a number.
            return Typed("date", days_since_1970(pd.Series(periods.start_time)), "", True)
    return None


def first_nested(cells: pd.Series) -> int | None:
    """The position of the first cell that is no single value, such as a list."""
    if cells.dtype != object and cells.dtype.kind != "c":
        return None
    return next((position for position, cell in enumerate(cells) if isinstance(cell, _NO_SINGLE_VALUE)), None)


def _since_midnight(time: datetime.time) -> float:
    return 3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6


def _widened(cells: pd.Series) -> np.ndarray:
    values = cells.to_numpy(float, na_value=np.nan)
    if cells.dtype.name.lower() == "float32" and (values > np.floor(values)).any():
        # The float32 that stands for 0.1 is 0.10000000149. Its shortest digits give what a CSV file of it would.
        values = pa.array(values.astype(np.float32)).cast(pa.string()).cast(pa.float64()).to_numpy()
    return values + 0.0  # This turns -0 into 0, as a spreadsheet does.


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
