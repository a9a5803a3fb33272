"""Mean targets and counts of the columns that have repeated values, and of their most telling pairs."""

from itertools import combinations

import numpy as np
import pandas as pd

from stacklab.core.rows import Rows
from stacklab.preprocessing.categories import means_by_code, part_of_each_row, standardized_targets

_ROWS_A_VALUE = 4
"""A column whose values repeat less than this, on average, is a measurement or a name."""
_FEWEST_VALUES_TO_ENCODE = 5
_MOST_COLUMNS_CROSSED = 10
_MOST_FEATURES_OF_PAIRS = 24


class Crossing:
    """Works on a matrix in which categories are codes. Numbers that repeat, such as dates, count as categories too."""

    def fit_transform(self, matrix: np.ndarray, rows: Rows) -> np.ndarray:
        targets, weight, part = standardized_targets(rows), rows.weight_or_ones, part_of_each_row(rows)

        def encoded(key: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """The distinct keys, a table of their means and counts, and its values for the fitting rows."""
            code, keys = pd.factorize(key)
            means, left_out = means_by_code(code, targets, weight, part)
            counts = np.r_[np.bincount(code), 0.0]
            return keys, np.column_stack([means, counts]), np.column_stack([left_out, counts[code] - 1])

        def explained(*blocks: np.ndarray) -> float:
            """The target's variance that the blocks' means account for together, out of their parts."""
            means = np.hstack([block[:, :-1] for block in blocks])
            moments = means.T @ targets
            return float((moments * np.linalg.lstsq(means.T @ means, moments, rcond=1e-9)[0]).sum())

        self.levels = [_levels(column) for column in matrix.T]
        codes = self._codes(matrix)
        singles = {n: encoded(codes[:, n]) for n, levels in enumerate(self.levels) if len(levels) > 1}
        leading = sorted(singles, key=lambda n: -explained(singles[n][2]))[:_MOST_COLUMNS_CROSSED]
        gains = {}
        for pair in combinations(sorted(leading), 2):
            alone = [singles[n][2] for n in pair]
            gains[pair] = explained(encoded(_key(codes, pair))[2], *alone) - explained(*alone)
        pairs = sorted(gains, key=lambda pair: -gains[pair])[: _MOST_FEATURES_OF_PAIRS // min(4, targets.shape[1] + 1)]
        self.crossed = [[n] for n in singles if len(self.levels[n]) >= _FEWEST_VALUES_TO_ENCODE] + [*map(list, pairs)]
        found = [encoded(_key(codes, columns)) for columns in self.crossed]
        self.keys, self.tables = [keys for keys, _, _ in found], [table for _, table, _ in found]
        return np.hstack([matrix[:, :0], *(values for _, _, values in found)])

    def transform(self, matrix: np.ndarray) -> np.ndarray:
        codes, parts = self._codes(matrix), zip(self.crossed, self.keys, self.tables, strict=True)
        found = [table[pd.Index(keys).get_indexer(_key(codes, columns))] for columns, keys, table in parts]
        return np.hstack([matrix[:, :0], *found])

    def names(self, columns: list[str]) -> list[str]:
        return [
            f"{' × '.join(columns[n] for n in crossed)} ({what})"
            for crossed, table in zip(self.crossed, self.tables, strict=True)
            for what in [*(f"mean {number}" for number in range(table.shape[1] - 1)), "count"]
        ]

    def _codes(self, matrix: np.ndarray) -> np.ndarray:
        """From 1 upwards, with 0 for a value never seen."""
        return np.column_stack([pd.Index(own).get_indexer(x) + 1 for own, x in zip(self.levels, matrix.T, strict=True)])


def _levels(column: np.ndarray) -> np.ndarray:
    levels = pd.unique(column)
    return levels if _ROWS_A_VALUE * len(levels) <= len(column) else levels[:0]


def _key(codes: np.ndarray, columns: list[int] | tuple[int, ...]) -> np.ndarray:
    return codes[:, columns[0]].astype(np.int64) << 32 | codes[:, columns[-1]]
