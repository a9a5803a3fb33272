"""Adds random sums, differences, products and ratios of two or three numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.encoding import as_table
from stacklab.preprocessing.engineered.tables import Engineered, measurements, numbers_of, with_columns
from stacklab.preprocessing.step import Column, Step

_OPERATIONS = (np.add, np.subtract, np.multiply, np.divide)
_SUM, _DIFFERENCE, _PRODUCT, _RATIO = range(4)
_COMPARABLE = 8.0
"""If one number's spread is more than so many times another's, their sum is little more than the first."""
_DRAWS_A_FEATURE = 10


@dataclass(frozen=True, eq=False)
class Arithmetic(Engineered):
    count: int = 200
    positions: list[int] = field(default_factory=list)
    """Those of the table's columns that it uses. The formulas count among these."""
    formulas: list[list[int]] = field(default_factory=list)
    """Each is a column, and then once or twice an operation and another column."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        table = as_table(rows.X)
        positions, count = measurements(table), self.count_for(len(table))
        spreads = np.nanstd(numbers_of(table, positions), axis=0)
        drawn = _formulas(spreads, _DRAWS_A_FEATURE * count, np.random.default_rng(self.seed))
        fitted = replace(self, positions=positions, formulas=[list(each) for each in islice(drawn, count)])
        return fitted, fitted.transform(table)

    def transform(self, X: Features) -> pd.DataFrame:
        table = as_table(X)
        numbers = np.ascontiguousarray(numbers_of(table, self.positions).T)
        values = np.empty((len(self.formulas), len(table)))
        with np.errstate(all="ignore"):
            for row, (first, *rest) in zip(values, self.formulas, strict=True):
                row[:] = numbers[first]
                for operation, column in zip(rest[::2], rest[1::2], strict=True):
                    _OPERATIONS[operation](row, numbers[column], out=row)
        return with_columns(table, values, "arithmetic")


def _formulas(spreads: np.ndarray, draws: int, rng: np.random.Generator) -> Iterator[tuple[int, ...]]:
    """Different formulas, of which two in three have two numbers as long as there are such."""
    if len(spreads) < 2:
        return
    seen = set()
    sizes = np.minimum(len(spreads), rng.choice([2, 2, 3], draws))
    drawn = zip(sizes, rng.integers(len(spreads), size=(draws, 3)), rng.integers(4, size=(draws, 2)), strict=True)
    for size, columns, operations in drawn:
        first, *others = chosen = columns[:size].tolist()
        steps = list(zip(operations.tolist(), others, strict=False))
        if len(set(chosen)) < size or not _adds_comparable_numbers(first, steps, spreads):
            continue
        if (essence := _essence(first, steps)) not in seen:
            seen.add(essence)
            yield (first, *(part for step in steps for part in step))


def _adds_comparable_numbers(first: int, steps: list[tuple[int, int]], spreads: np.ndarray) -> bool:
    """A product or a ratio has new units, so nothing is added to it."""
    has_new_units = False
    for operation, column in steps:
        if operation in (_PRODUCT, _RATIO):
            has_new_units = True
        elif has_new_units or max(spreads[[first, column]]) > _COMPARABLE * min(spreads[[first, column]]):
            return False
    return True


def _essence(first: int, steps: list[tuple[int, int]]) -> tuple[object, ...]:
    """The same for a + b and b + a, and also for a / b and b / a, which say the same."""
    (operation, second), *rest = steps
    return (frozenset((first, second)), operation, *rest)
