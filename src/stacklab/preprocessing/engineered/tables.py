"""What the steps for engineered features share: reading the table's own columns, and adding new ones."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from stacklab.preprocessing.step import ENGINEERED, Step

_MOST_CELLS = 20_000_000
"""A step adds fewer columns to a table of very many rows, so that it stays within this."""
_LARGEST = 1e100
"""A larger value could overflow in a later step, so it becomes a gap."""


@dataclass(frozen=True, eq=False)
class Engineered(Step):
    """A step that draws up to `count` features at random."""

    count: int = 50
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.count, int) or self.count < 1:
            raise ValueError(f"count must be a whole number above 0, and not {self.count!r}.")

    def seeded(self, seed: int) -> Self:
        return replace(self, seed=seed)

    def count_for(self, rows: float) -> int:
        return min(self.count, int(_MOST_CELLS / rows))


def own_columns(table: pd.DataFrame) -> list[int]:
    """The positions of the columns that no earlier step engineered."""
    return [position for position, name in enumerate(table.columns) if not str(name).startswith(ENGINEERED)]


def measurements(table: pd.DataFrame) -> list[int]:
    """The positions of the table's own numeric columns that have more than two values."""
    kinds = table.dtypes.tolist()
    numeric = [position for position in own_columns(table) if is_numeric(kinds[position])]
    values = numbers_of(table, numeric)
    lowest, highest = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    return np.array(numeric, dtype=int)[((values > lowest) & (values < highest)).any(axis=0)].tolist()


def is_numeric(kind: np.dtype) -> bool:
    return kind.kind in "fiub"


def numbers_of(table: pd.DataFrame, positions: list[int]) -> np.ndarray:
    return table.iloc[:, positions].to_numpy(float, na_value=np.nan)


def cells_of(table: pd.DataFrame, position: int, as_numbers: bool) -> np.ndarray:
    """A column's values, in a form that can be looked up. A gap is a value too."""
    column = table.iloc[:, position]
    return column.to_numpy(float, na_value=np.inf) if as_numbers else column.astype("str").to_numpy(object, na_value="")


def places_in(known: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Each cell's position among the known values, or -1."""
    return pd.Index(known, dtype=known.dtype).get_indexer(pd.Index(cells, dtype=cells.dtype))


def with_columns(table: pd.DataFrame, values: np.ndarray, kind: str) -> pd.DataFrame:
    """`values` has a row for each new column."""
    start = table.shape[1]
    names = [f"{ENGINEERED}{kind} {start + number}" for number in range(len(values))]
    values = np.where(np.abs(values) < _LARGEST, values, np.nan)
    return pd.concat([table, pd.DataFrame(values.T, table.index, names, copy=False)], axis=1)
