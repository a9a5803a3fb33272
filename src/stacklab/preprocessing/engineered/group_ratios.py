"""Adds numbers relative to their category's mean, such as a flat's size over the mean size in its town."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.encoding import as_table
from stacklab.preprocessing.engineered.tables import (
    Engineered,
    cells_of,
    is_numeric,
    measurements,
    numbers_of,
    own_columns,
    places_in,
    with_columns,
)
from stacklab.preprocessing.step import Column, Step

_FEWEST_GROUPS, _ROWS_A_GROUP = 3, 10
_ROWS_A_REPEATED_NUMBER = 50
"""A column of numbers counts as categories if each value has so many rows on average."""
_MOST_COLUMNS_TRIED = 100


@dataclass(frozen=True, eq=False)
class GroupRatios(Engineered):
    """A number that is ever 0 or below gets the difference from the mean, and not the ratio."""

    groups: list[int] = field(default_factory=list)
    """The positions of the columns that group the rows."""
    levels: list[np.ndarray] = field(default_factory=list)
    numbers: list[list[int]] = field(default_factory=list)
    """For each group, the positions of the numbers that are compared within it."""
    means: list[np.ndarray] = field(default_factory=list)
    """For each group, a row for each level and a last row for a new one, and a column for each of its numbers."""
    positive: list[np.ndarray] = field(default_factory=list)

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        table, rng = as_table(rows.X), np.random.default_rng(self.seed)
        coded = _groupings(table, rng.permutation(own_columns(table))[:_MOST_COLUMNS_TRIED].tolist())
        numeric = measurements(table)
        pairs = [(group, number) for group in coded for number in numeric if number != group]
        chosen: dict[int, list[int]] = {}
        for at in rng.permutation(len(pairs))[: self.count_for(len(table))]:
            chosen.setdefault(pairs[at][0], []).append(pairs[at][1])
        values = {group: pd.DataFrame(numbers_of(table, numbers)) for group, numbers in chosen.items()}
        fitted = replace(
            self,
            groups=list(chosen),
            levels=[coded[group][1] for group in chosen],
            numbers=list(chosen.values()),
            means=[np.vstack([own.groupby(coded[group][0]).mean(), own.mean()]) for group, own in values.items()],
            positive=[own.min().to_numpy() > 0 for own in values.values()],
        )
        return fitted, fitted.transform(table)

    def transform(self, X: Features) -> pd.DataFrame:
        table = as_table(X)
        blocks = [np.empty((0, len(table)))]
        parts = zip(self.groups, self.levels, self.numbers, self.means, self.positive, strict=True)
        for group, levels, numbers, means, positive in parts:
            values, usual = (
                numbers_of(table, numbers),
                means[places_in(levels, cells_of(table, group, is_numeric(levels.dtype)))],
            )
            blocks.append(np.divide(values, usual, out=values - usual, where=positive).T)
        return with_columns(table, np.vstack(blocks), "group ratio")


def _groupings(table: pd.DataFrame, positions: list[int]) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """The codes and the levels of those columns whose values repeat enough."""
    found = {}
    for position in positions:
        as_numbers = is_numeric(table.dtypes.iloc[position])
        codes, levels = pd.factorize(cells_of(table, position, as_numbers))
        if _FEWEST_GROUPS <= len(levels) <= len(table) / (_ROWS_A_REPEATED_NUMBER if as_numbers else _ROWS_A_GROUP):
            found[position] = codes, levels
    return found
