"""A dataset, read and checked."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stacklab.core.rows import Rows
from stacklab.data.schema import Schema
from stacklab.data.settings import DataSettings


@dataclass(frozen=True, eq=False)
class SecondFile:
    """The rows of `data.test`. They are only predicted and scored."""

    rows: Rows
    row_numbers: np.ndarray
    subgroups: dict[str, pd.Categorical]
    differences: list[str]
    """A phrase for each column in which they differ much from the training rows."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The rows to fit on, with where they came from and how they were read."""

    name: str
    rows: Rows
    """The rows that have a target. Every feature is float64 or `str`, with NaN for a gap."""
    row_numbers: np.ndarray
    """The 0-based data row of each, counted before totals and those with no target were left out."""
    total_rows: int
    schema: Schema
    source: str
    """Where the table came from, in a few words."""
    table_fingerprint: str
    """A digest of the whole table and its target, whichever features are used. Runs can be paired if it is equal."""
    description: str
    """What was read, for the user to check."""
    settings: DataSettings
    """The settings as given, with the name, the target and the task filled in."""
    copies: np.ndarray | None = None
    """For each row, a whole number that only copies of its record share. None if no copies are kept together."""
    repeated_id: str | None = None
    """A column that seems to name patients or customers with several rows, if there is one and no `data.groups`."""
    subgroups: dict[str, pd.Categorical] = field(default_factory=dict)
    """By column, the subgroup of each row. If there is a second file, only that has them."""
    second_file: SecondFile | None = None
