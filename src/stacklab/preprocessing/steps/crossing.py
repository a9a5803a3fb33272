"""Adds the mean target and the count of each repeated value, and of the most useful pairs of values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.left_out import means_by_code, part_of_each_row, standardized_targets
from stacklab.preprocessing.step import Column, Step, derived

_ROWS_A_VALUE = 4
"""A column whose values repeat less often than this, on average, is a measurement or a name."""
_FEWEST_VALUES_TO_ENCODE = 5
_MOST_COLUMNS_CROSSED = 10
_MOST_FEATURES_OF_PAIRS = 24
"""That is twelve pairs, each with a mean and a count. For three classes or more it is six pairs."""


@dataclass(frozen=True, eq=False)
class Crossing(Step):
    """It takes a matrix in which categories are codes. Numbers that repeat, such as dates, count as categories too."""

    positions: list[int] = field(default_factory=list)
    """Those of the table's own columns in the matrix. The other fields count among these."""
    levels: list[np.ndarray] = field(default_factory=list)
    """The distinct values of each, or none if they seldom repeat."""
    crossed: list[list[int]] = field(default_factory=list)
    """The columns and the pairs of columns that are encoded."""
    keys: list[np.ndarray] = field(default_factory=list)
    tables: list[np.ndarray] = field(default_factory=list)
    """For each entry of `crossed`, a row of means and a count for each key, and a last row for a new key."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        positions = [position for position, column in enumerate(columns) if not column.is_derived]
        own = rows.X[:, positions]
        levels = [_levels(column) for column in own.T]
        means = _Means(_codes(own, levels), standardized_targets(rows), rows.weight_or_ones, part_of_each_row(rows))
        repeating = [number for number, values in enumerate(levels) if len(values) > 1]
        singles = [[number] for number in repeating if len(levels[number]) >= _FEWEST_VALUES_TO_ENCODE]
        crossed = singles + _best_pairs(repeating, means)
        found = [means.of(numbers) for numbers in crossed]
        fitted = Crossing(positions, levels, crossed, [each.keys for each in found], [each.table for each in found])
        return fitted, np.hstack([rows.X, *(each.left_out for each in found)])

    def transform(self, X: np.ndarray) -> np.ndarray:
        codes = _codes(X[:, self.positions], self.levels)
        blocks = [X]
        for numbers, keys, table in zip(self.crossed, self.keys, self.tables, strict=True):
            blocks.append(table[pd.Index(keys).get_indexer(_key(codes, numbers))])
        return np.hstack(blocks)

    def describe(self, columns: list[Column]) -> list[Column]:
        names = []
        for numbers, table in zip(self.crossed, self.tables, strict=True):
            name = " × ".join(columns[self.positions[number]].name for number in numbers)
            names += [f"{name} (mean {number})" for number in range(table.shape[1] - 1)]
            names.append(f"{name} (count)")
        return columns + derived(names)


class _Encoded(NamedTuple):
    keys: np.ndarray
    table: np.ndarray
    left_out: np.ndarray
    """The fitting rows' means without their own part, and their counts without themselves."""


@dataclass(frozen=True, eq=False)
class _Means:
    """The mean targets of the fitting rows, by any column or pair of columns."""

    codes: np.ndarray
    targets: np.ndarray
    weight: np.ndarray
    part: np.ndarray

    def of(self, numbers: Sequence[int]) -> _Encoded:
        code, keys = pd.factorize(_key(self.codes, numbers))
        means, left_out = means_by_code(code, self.targets, self.weight, self.part)
        counts = np.r_[np.bincount(code), 0.0]
        return _Encoded(keys, np.column_stack([means, counts]), np.column_stack([left_out, counts[code] - 1]))

    def explained(self, *encoded: _Encoded) -> float:
        """The variance of the target that their left-out means explain together."""
        means = np.hstack([each.left_out[:, :-1] for each in encoded])
        moments = means.T @ self.targets
        coefficients = np.linalg.lstsq(means.T @ means, moments, rcond=1e-9)[0]
        return float((moments * coefficients).sum())


def _best_pairs(candidates: list[int], means: _Means) -> list[list[int]]:
    """Among the columns that explain most, the pairs that add most to their two columns."""
    singles = {number: means.of([number]) for number in candidates}
    leading = sorted(singles, key=lambda number: -means.explained(singles[number]))[:_MOST_COLUMNS_CROSSED]
    gains = {}
    for pair in combinations(sorted(leading), 2):
        alone = [singles[number] for number in pair]
        gains[pair] = means.explained(means.of(pair), *alone) - means.explained(*alone)
    count = _MOST_FEATURES_OF_PAIRS // min(4, means.targets.shape[1] + 1)
    return [list(pair) for pair in sorted(gains, key=lambda pair: -gains[pair])[:count]]


def _levels(column: np.ndarray) -> np.ndarray:
    levels = pd.unique(column)
    return levels if _ROWS_A_VALUE * len(levels) <= len(column) else levels[:0]


def _codes(matrix: np.ndarray, levels: list[np.ndarray]) -> np.ndarray:
    """They count from 1, and a new value gets 0."""
    pairs = zip(levels, matrix.T, strict=True)
    return np.column_stack([pd.Index(known).get_indexer(column) + 1 for known, column in pairs])


def _key(codes: np.ndarray, numbers: Sequence[int]) -> np.ndarray:
    """One whole number for each row's code, or pair of codes."""
    return codes[:, numbers[0]].astype(np.int64) << 32 | codes[:, numbers[-1]]
