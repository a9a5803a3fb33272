"""What a column was read as, and what a model gets of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from stacklab.core.errors import StacklabError, warn
from stacklab.data.columns.cells import ColumnKind, Texts
from stacklab.data.columns.spelling import caseless_form
from stacklab.data.columns.strays import is_word, means_a_gap
from stacklab.data.columns.table import Column
from stacklab.data.settings import DateOrder


@dataclass(frozen=True, eq=False)
class Reading:
    """What a column holds. Its faults are only recorded, since they do not matter if the column goes unused."""

    column: Column
    kind: ColumnKind
    values: ExtensionArray | np.ndarray
    """Floats, days since 1970 or `str`, with NaN for a gap."""
    unit: str = ""
    decimal: str = "."
    date_order: DateOrder | None = None
    strays: Sequence[int] = ()
    """Positions of text in a column that is mostly numbers or dates."""
    doubt: str = ""
    """Why the values could be read in another way, and the key that settles it."""
    has_thousands_commas: bool = False
    """Whether 1,234 was taken for a whole number, though no cell proves it."""
    read_as_written: bool = False
    """Whether Arrow could read every cell as a number or a gap without any cleaning."""
    text: ExtensionArray | None = None
    """For each row, the word that it has in place of a value, or the sign of its limit. It is a feature too."""
    respelled: Mapping[str, str] = field(default_factory=dict)
    """For each way to type a category, the usual way that took its place."""

    @cached_property
    def gaps(self) -> np.ndarray:
        return np.asarray(pd.isna(self.values))

    @property
    def is_empty(self) -> bool:
        return bool(self.gaps.all() and (self.text is None or pd.isna(self.text).all()))

    @cached_property
    def categories(self) -> list[str]:
        return sorted(pd.unique(self.values[~self.gaps]))

    @cached_property
    def stray_cells(self) -> list[str]:
        distinct, codes = self.column.texts if self.strays else ([], np.zeros(0, dtype=int))
        return [distinct[code] for code in codes[list(self.strays)]]

    def describe_strays(self) -> str:
        more = f" and {len(self.strays) - 3:,} more" if len(self.strays) > 3 else ""
        cited = ", ".join(map(self.column.cite, self.strays[:3]))
        among = "dates" if self.kind == "date" else "numbers"
        return f"Column '{self.column.name}' has text among its {among}: {cited}{more}."

    def refuse_if_in_doubt(self) -> None:
        if self.doubt:
            raise StacklabError(self.doubt)

    def without_words_for_gaps(self) -> "Reading":
        """The same reading, but words such as `unknown` count as gaps and not as stray text."""
        gaps = {cell for cell in set(self.stray_cells) if means_a_gap(cell)}
        return self._without_strays(gaps)

    def with_text(self, signs: Sequence[str] = ()) -> "Reading":
        """With its stray words as `text`. `signs` has the sign of a limit for each of the column's distinct cells."""
        distinct, codes = self.column.texts
        words = set(filter(is_word, set(self.stray_cells)))
        texts = [caseless_form(cell) if cell in words else "" for cell in distinct]
        texts = [sign or text for sign, text in zip(signs or texts, texts, strict=True)]
        return replace(self._without_strays(words), text=Texts(texts, codes).array())

    def finite(self) -> "Reading":
        """With gaps for infinite numbers. Trees work in float32, where anything larger is infinite too."""
        if self.kind != "number" or not (infinite := np.abs(self.values) > np.finfo(np.float32).max).any():
            return self
        cited = self.column.cite(infinite.argmax())
        warn(f"Column '{self.column.name}' has infinite values, such as {cited}; read as gaps.")
        return replace(self, values=np.where(infinite, np.nan, self.values))

    def _without_strays(self, cells: set[str]) -> "Reading":
        strays = [row for row, cell in zip(self.strays, self.stray_cells, strict=True) if cell not in cells]
        return replace(self, strays=strays) if cells else self
