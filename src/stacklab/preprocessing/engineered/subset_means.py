"""Adds the mean target of the rows that agree in a random subset of the columns, with numbers rounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.encoding import as_table
from stacklab.preprocessing.engineered.tables import (
    Engineered,
    cells_of,
    is_numeric,
    own_columns,
    places_in,
    with_columns,
)
from stacklab.preprocessing.left_out import PARTS, means_by_code, part_of_each_row, standardized_targets
from stacklab.preprocessing.step import Column, Step

_BINS = (4, 12, 40, 1024)
"""A number is rounded to one of so many bins of equal rows. A bin of the finest is usually one value."""
_SIZES = (2, 2, 2, 3, 3, 3, 4, 5, 7, 10)
_MOST_COLUMNS = 100
_DRAWS_A_SUBSET = 3
_PRIOR_ROWS = 1.5
_RIDGE = 10.0
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class _Rounding(NamedTuple):
    position: int
    levels: np.ndarray
    """A text column's categories, or the upper edges of a number's bins."""

    def codes(self, table: pd.DataFrame) -> np.ndarray:
        """A new category gets 0, and a gap in a number has the last code."""
        as_numbers = is_numeric(self.levels.dtype)
        cells = cells_of(table, self.position, as_numbers)
        found = np.searchsorted(self.levels, cells) if as_numbers else places_in(self.levels, cells)
        return (found + 1).astype(np.uint64)


@dataclass(frozen=True, eq=False)
class SubsetMeans(Engineered):
    """It draws `tries` times as many subsets as it keeps, and keeps those that add most to the single columns."""

    count: int = 30
    tries: int = 1
    positions: list[int] = field(default_factory=list)
    levels: list[np.ndarray] = field(default_factory=list)
    """With `positions`, the roundings that the subsets number."""
    subsets: list[list[int]] = field(default_factory=list)
    keys: list[np.ndarray] = field(default_factory=list)
    means: list[np.ndarray] = field(default_factory=list)
    """For each subset, a row for each key and a last row for a new key."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        table, rng = as_table(rows.X), np.random.default_rng(self.seed)
        used = np.sort(rng.permutation(own_columns(table))[:_MOST_COLUMNS]).tolist()
        roundings = [each for position in used for each in _roundings(table, position)]
        positions = [each.position for each in roundings]
        means = _Means([each.codes(table) for each in roundings], rows.weight_or_ones, part_of_each_row(rows))
        targets = standardized_targets(rows)
        count = self.count_for(len(table)) // min(2, targets.shape[1]) or 1
        if self.tries > 1 and roundings:
            subsets = means.best_subsets(positions, targets, count * self.tries, rng)[:count]
        else:
            subsets = _subsets(positions, np.ones(len(positions)), count, rng)
        found = [means.for_new_rows(subset, targets) for subset in subsets]
        fitted = replace(
            self,
            positions=positions,
            levels=[each.levels for each in roundings],
            subsets=subsets,
            keys=[keys for keys, _ in found],
            means=[own for _, own in found],
        )
        return fitted, _with_means(table, [means.left_out(subset, targets) for subset in subsets])

    def transform(self, X: Features) -> pd.DataFrame:
        table = as_table(X)
        codes = [_Rounding(*pair).codes(table) for pair in zip(self.positions, self.levels, strict=True)]
        parts = zip(self.subsets, self.keys, self.means, strict=True)
        return _with_means(table, [means[places_in(keys, _key(codes, subset))] for subset, keys, means in parts])


@dataclass(frozen=True, eq=False)
class _Means:
    """The means of any values of the fitting rows, by any subset of the roundings."""

    codes: list[np.ndarray]
    weight: np.ndarray
    part: np.ndarray

    def left_out(self, subset: Sequence[int], values: np.ndarray) -> np.ndarray:
        """Each row's mean, without the rows of its own part."""
        code, _ = pd.factorize(_key(self.codes, subset))
        return means_by_code(code, values, self.weight, self.part, _PRIOR_ROWS)[1]

    def for_new_rows(self, subset: Sequence[int], values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The keys and their means. These rest on more rows than left-out ones, and are still shrunk as much."""
        code, keys = pd.factorize(_key(self.codes, subset))
        return keys, means_by_code(code, values, self.weight, self.part, _PRIOR_ROWS * PARTS / (PARTS - 1))[0]

    def best_subsets(
        self, positions: list[int], targets: np.ndarray, count: int, rng: np.random.Generator
    ) -> list[list[int]]:
        """Random subsets of telling columns, in the order of what they explain beyond the single columns."""
        singles = np.array([self.left_out([number], targets) for number in range(len(positions))])
        worth = np.array([self._explained(targets, each) for each in singles])
        residuals = np.column_stack([self._unexplained(y, singles[:, :, n].T) for n, y in enumerate(targets.T)])
        drawn = _subsets(positions, np.sqrt(worth + worth.mean() / 20 + 1e-9), count, rng)
        return sorted(drawn, key=lambda subset: -self._explained(residuals, self.left_out(subset, residuals)))

    def _explained(self, values: np.ndarray, means: np.ndarray) -> float:
        """The sum of squares that a positive multiple of the means explains."""
        weight = self.weight / self.weight.mean()
        return float(np.sum(np.maximum(0, weight @ (means * values)) ** 2 / (weight @ means**2 + 1e-9)))

    def _unexplained(self, y: np.ndarray, means: np.ndarray) -> np.ndarray:
        weighted = means.T * (self.weight / self.weight.mean())
        return y - means @ np.linalg.solve(weighted @ means + _RIDGE * np.eye(means.shape[1]), weighted @ y)


def _roundings(table: pd.DataFrame, position: int) -> Iterator[_Rounding]:
    as_numbers = is_numeric(table.dtypes.iloc[position])
    cells = cells_of(table, position, as_numbers)
    if not as_numbers:
        if 1 < len(levels := pd.unique(cells)) <= len(cells) / 2:
            yield _Rounding(position, levels)
        return
    values, ordered = np.unique(cells), np.sort(cells)
    for bins in _BINS if len(values) > 1 else ():
        if len(values) <= bins:
            yield _Rounding(position, values)
            return
        yield _Rounding(position, np.unique(ordered[np.arange(1, bins + 1) * len(cells) // bins - 1]))


def _subsets(positions: list[int], chances: np.ndarray, count: int, rng: np.random.Generator) -> list[list[int]]:
    """Up to `count` different sets of roundings. No set has two roundings of one column."""
    if len(set(positions)) < 2:
        return []
    column = np.array(positions)
    chances = chances / np.bincount(column)[column]
    drawn = []
    for size in rng.choice(_SIZES, _DRAWS_A_SUBSET * count):
        order = np.argsort(rng.exponential(size=len(chances)) / chances)
        _, first_of_its_column = np.unique(column[order], return_index=True)
        drawn.append(tuple(sorted(order[np.sort(first_of_its_column)[:size]].tolist())))
    return [list(subset) for subset in dict.fromkeys(drawn)][:count]


def _key(codes: list[np.ndarray], subset: Sequence[int]) -> np.ndarray:
    """A hash of each row's codes."""
    key = codes[subset[0]]
    for number in subset[1:]:
        key = key * _MIXER + codes[number]
    return key


def _with_means(table: pd.DataFrame, blocks: list[np.ndarray]) -> pd.DataFrame:
    return with_columns(table, np.vstack([np.empty((0, len(table))), *(block.T for block in blocks)]), "subset mean")
