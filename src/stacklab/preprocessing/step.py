"""The interface of a step of preprocessing."""

from enum import Enum, auto
from typing import NamedTuple

from stacklab.core.rows import Features, Rows

ENGINEERED = "engineered: "
"""The name of a column that a step adds to the table starts with this."""


class Output(Enum):
    """The form in which an estimator gets its features."""

    AS_GIVEN = auto()
    """Whatever the table was, with its gaps and text."""
    ARRAY = auto()
    """A dense array of floats."""
    FRAME = auto()
    """A DataFrame with gaps, and with columns of pandas' type `category`."""
    SPARSE = auto()
    """A sparse matrix."""


class Column(NamedTuple):
    """One column of a step's input or output."""

    name: str
    categories: int | None = None
    """The number of categories, if it holds their codes."""
    is_derived: bool = False
    """True for an extra column, such as an indicator. False for one of the table's own, even if it is scaled."""


class Step:
    """One step of preprocessing. A step that learns nothing needs only `transform`."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple["Step", Features]:
        """Learn from `rows`, whose `X` is the step's input. Return the fitted step, and its output for these rows.

        That output is usually `fitted.transform(rows.X)`. A step that learns from the target must instead give each
        row values that were computed without that row, or the estimator could read the target off them.
        The fitted step may be of another class. `columns` is what the step before this one `describe`s.
        """
        return self, self.transform(rows.X)

    def transform(self, X: Features) -> Features:
        """The output for new rows. A row's output must not depend on the other rows."""
        raise NotImplementedError(f"{type(self).__name__} has no transform.")

    def describe(self, columns: list[Column]) -> list[Column]:
        """The columns of the fitted step's output, given those of its input."""
        return columns

    def seeded(self, seed: int) -> "Step":
        """The unfitted step, with this seed for whatever it draws at random."""
        return self

    @property
    def output(self) -> Output | None:
        """The form of its output, or None if it keeps the form of its input."""
        return None


def derived(names: list[str]) -> list[Column]:
    return [Column(name, is_derived=True) for name in names]
