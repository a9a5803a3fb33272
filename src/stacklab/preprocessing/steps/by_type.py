"""Gives a table's numbers, categories and free text each to their own steps, and joins the results in one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.encoding import as_table
from stacklab.preprocessing.step import ENGINEERED, Column, Output, Step

_GAP = "(missing)"
_PARTS_OF_A_DATE = ("month", "day", "weekday", "hour")


@dataclass(frozen=True, eq=False)
class ByType(Step):
    """The outputs of the steps for numbers come first. Those of the text columns follow, in the table's order."""

    numbers: list[Step]
    """Each gets all the numeric columns, as one array with gaps."""
    categories: Step
    """It is fitted once for each column of categories, which it gets as an array of strings."""
    text: Step
    """The same, for each column of free text."""
    free_text: Sequence[str] = ()
    as_categories: Sequence[str | int] = ()
    in_place: bool = False
    """If true, each of the table's columns keeps its position, and the extra columns follow them all."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        table = as_table(rows.X)
        names = [str(name) for name in table.columns]
        is_text = np.array([kind.kind not in "fiub" for kind in table.dtypes], dtype=bool)
        if self.as_categories:
            is_text |= self._is_named_as_category(names)
        text_steps = [self.text if name in self.free_text else self.categories for name in compress(names, is_text)]
        unfitted = Joined(names, is_text, self.numbers, text_steps, as_floats=bool(self.as_categories))

        fits = [  # The inputs get no name, so that they are freed before the outputs are joined.
            step.fit(rows.with_features(X), own)
            for step, X, own in zip(unfitted.steps, unfitted.inputs(table), unfitted.input_columns(), strict=True)
        ]
        steps, blocks = [step for step, _ in fits], [block for _, block in fits]
        count = len(self.numbers)
        order = _order_of_the_table(names, is_text, blocks) if self.in_place else None
        fitted = replace(unfitted, numbers=steps[:count], texts=steps[count:], order=order)
        return fitted, fitted.joined(blocks)

    @property
    def output(self) -> Output:
        return self.numbers[0].output or Output.ARRAY

    def _is_named_as_category(self, names: list[str]) -> np.ndarray:
        by_position = dict(enumerate(_without_parts_of_dates(names)))
        named = {by_position.get(each) if isinstance(each, int) else each for each in self.as_categories}
        return np.array([name in named for name in names], dtype=bool)


@dataclass(frozen=True, eq=False)
class Joined(Step):
    """A fitted `ByType`."""

    names: list[str]
    """Those of the table's columns."""
    is_text: np.ndarray
    numbers: list[Step]
    texts: list[Step]
    """One for each text column."""
    as_floats: bool = False
    """Whether whole numbers that serve as categories are read as floats, so that 3 and 3.0 are one category."""
    order: np.ndarray | None = None

    def transform(self, X: Features) -> Features:
        inputs = self.inputs(as_table(X))
        return self.joined([step.transform(own) for step, own in zip(self.steps, inputs, strict=True)])

    def describe(self, columns: list[Column]) -> list[Column]:
        columns = []
        for step, own in zip(self.steps, self.input_columns(), strict=True):
            columns += step.describe(own)
        return columns if self.order is None else [columns[position] for position in self.order]

    @property
    def output(self) -> Output:
        return self.numbers[0].output or Output.ARRAY

    @property
    def steps(self) -> list[Step]:
        return self.numbers + self.texts

    def inputs(self, table: pd.DataFrame) -> list[np.ndarray]:
        """What each of the steps gets."""
        numeric = table.iloc[:, ~self.is_text] if self.is_text.any() else table
        numbers = numeric.to_numpy(float, na_value=np.nan)
        texts = [self._as_text(table.iloc[:, position]) for position in np.flatnonzero(self.is_text)]
        return [numbers] * len(self.numbers) + texts

    def input_columns(self) -> list[list[Column]]:
        """The columns that each of the steps gets."""
        numbers = compress(self.names, ~self.is_text)
        numeric = [Column(name, is_derived=name.startswith(ENGINEERED)) for name in numbers]
        texts = [[Column(name)] for name in compress(self.names, self.is_text)]
        return [numeric] * len(self.numbers) + texts

    def joined(self, blocks: list[Features]) -> Features:
        if sparse.issparse(blocks[0]):
            return sparse.hstack(blocks, "csr", float) if len(blocks) > 1 else blocks[0]
        # Each block goes straight to its columns, since a large table leaves no room for copies on the way.
        starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        matrix = np.empty((len(blocks[0]), starts[-1]))
        places = None if self.order is None else np.argsort(self.order)
        for block, (start, end) in zip(blocks, pairwise(starts), strict=True):
            matrix[:, slice(start, end) if places is None else places[start:end]] = block
        return matrix

    def _as_text(self, column: pd.Series) -> np.ndarray:
        if self.as_floats and column.dtype.kind in "iub":
            column = column.astype(float)
        return column.astype("str").to_numpy(object, na_value=_GAP)


def _order_of_the_table(names: list[str], is_text: np.ndarray, blocks: list[Features]) -> np.ndarray:
    """The positions of the first column that was made of each of the table's, and then of all the others."""
    starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
    first = np.empty(len(names), dtype=int)
    first[~is_text] = np.arange(np.count_nonzero(~is_text))
    first[is_text] = starts[len(blocks) - np.count_nonzero(is_text) : -1]
    own = set(_without_parts_of_dates(names))
    leading = first[[name in own for name in names]]
    return np.r_[leading, np.setdiff1d(np.arange(starts[-1]), leading)]


def _without_parts_of_dates(names: list[str]) -> list[str]:
    """The parts of a date were not in the user's file, so a parameter that counts columns does not count them."""
    parts = {f"{name}.{part}" for name in names for part in _PARTS_OF_A_DATE}
    return [name for name in names if name not in parts]
