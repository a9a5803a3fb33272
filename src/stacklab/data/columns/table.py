"""A table as it was stored, before anything is decided about its cells. Every format is brought to this form."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, suggestion
from stacklab.data.columns.cells import TEXT, Texts, Typed, first_nested, typed
from stacklab.data.columns.numbers import shown_decimal
from stacklab.data.settings import DataSettings

UNNAMED = "Unnamed: "
"""With its position, the name of a column that has none. pandas does the same, and saves it into files."""


@dataclass(frozen=True, eq=False)
class Column:
    """Named cells, of any type, and the places where the user finds them."""

    name: str
    cells: pd.Series
    lines: np.ndarray
    """Counted from 1."""
    line_word: str = "line"
    has_fractions: bool = False
    """Real numbers lie among its texts, and those have a decimal point whatever the habits of the file's author."""
    declared_categorical: bool = False
    """Its type says that it holds categories."""
    header: str = ""
    """The name as it was written, before it was tidied."""

    @cached_property
    def typed(self) -> Typed | None:
        return None if self._is_text else typed(self.cells)

    @cached_property
    def texts(self) -> Texts:
        return Texts.of(self.cells)

    @cached_property
    def written(self) -> pd.Series:
        """The text of each cell, perhaps with spaces around it."""
        return self.cells if self._is_text else pd.Series(self.texts.array())

    @cached_property
    def _is_text(self) -> bool:
        return self.cells.dtype == TEXT

    @cached_property
    def shown_decimal(self) -> str | None:
        return None if self.typed or self.has_fractions else shown_decimal(self.written)

    def text_at(self, position: int) -> str:
        return Texts.of(self.cells.iloc[[position]]).distinct[0]

    def place(self, position: int) -> str:
        return f"{self.line_word} {self.lines[position]}"

    def with_texts(self, distinct: list[str]) -> "Column":
        """With these in place of its distinct texts."""
        return replace(self, cells=pd.Series(Texts(distinct, self.texts.codes).array()))

    def cite(self, position: int) -> str:
        """The cell and its place, for a message."""
        cell = self.text_at(position)
        shown = repr(cell if len(cell) <= 40 else cell[:40] + "...") if cell else "an empty cell"
        return f"{shown} in {self.place(position)}"

    def refuse_nested(self) -> None:
        """Refuse lists, records and complex numbers, which would otherwise be categories of their spelling."""
        if (position := first_nested(self.cells)) is not None:
            raise StacklabError(
                f"Column '{self.name}' holds several values in a cell: {self.cite(position)}. "
                "Give each a column of its own, or drop the column."
            )

    def take(self, positions: np.ndarray) -> "Column":
        return replace(self, cells=self.cells.take(positions), lines=self.lines[positions])


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length and different names."""

    origin: str
    """What messages call the table: usually its file's name."""
    columns: Sequence[Column]
    separator: str | None = None
    notes: Sequence[str] = ()
    """Choices made in reading, which the user should see."""
    left_out: Sequence[str] = ()
    """The lines below the header that are no rows of data, each with the reason."""

    def __post_init__(self) -> None:
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise StacklabError(f"{self.origin} has more than one column named '{repeated[0]}'. Rename all but one.")

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def take(self, positions: np.ndarray) -> "Table":
        if len(positions) == len(self):
            return self
        return replace(self, columns=[column.take(positions) for column in self.columns])

    def without(self, positions: np.ndarray, reason: str) -> "Table":
        """Without these rows, which are noted in `left_out`."""
        places = [f"{self.columns[0].place(position)} ({reason})" for position in positions]
        return replace(self.take(np.delete(np.arange(len(self)), positions)), left_out=[*self.left_out, *places])

    def column(self, name: str, key: str) -> Column:
        """The column that the setting `key` names."""
        if found := self.find([name]):
            return found[name]
        how = f" How it was read: {'; '.join(self.notes)}." if self.notes else ""
        raise StacklabError(f"{key}: {self.origin} has no column '{name}'. {suggestion(name, self.names)}{how}")

    def find(self, names: Iterable[str]) -> dict[str, Column]:
        """The column for each name that has one. An exact match wins; failing that, letter case is ignored."""
        unclaimed = {column.name: column for column in self.columns}
        exact = {name: unclaimed.pop(tidy_name(name), None) for name in dict.fromkeys(names)}
        alike: dict[str, list[Column]] = {}
        for column in unclaimed.values():
            alike.setdefault(caseless(column.name), []).append(column)
        found = {name: column or self._only(name, alike.pop(caseless(name), [])) for name, column in exact.items()}
        return {name: column for name, column in found.items() if column}

    def _only(self, name: str, candidates: list[Column]) -> Column | None:
        if len(candidates) > 1:
            options = " or ".join(f"'{column.name}'" for column in candidates)
            raise StacklabError(f"In {self.origin}, '{name}' could be {options}. Match the letter case.")
        return candidates[0] if candidates else None


def tidy(text: str) -> str:
    """One spelling for texts that look the same: macOS stores accents apart, and web pages use no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip("\ufeff\u200b\0 ")


def tidy_name(name: str) -> str:
    """A column's name on one line, with single spaces."""
    return " ".join(tidy(name).split())


def caseless(name: str) -> str:
    """What names that match have in common."""
    return tidy_name(name).casefold()


def check_width(origin: str, width: int, settings: DataSettings) -> None:
    """Refuse too many columns."""
    if width > settings.max_columns:
        raise StacklabError(
            f"{origin} has {width:,} columns, over the limit of {settings.max_columns:,}. Raise data.max_columns."
        )


def check_size(origin: str, size: int, settings: DataSettings) -> None:
    """Refuse too many bytes."""
    if size > settings.max_megabytes * 1e6:
        raise StacklabError(f"{origin} is over the limit of {settings.max_megabytes:g} MB. Raise data.max_megabytes.")
