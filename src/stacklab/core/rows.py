"""The rows that a model is fitted on or scored on."""

import hashlib
import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stacklab.core.task import Task

_ROWS_AT_ONCE = 50_000

Features = Any
"""A DataFrame of float and text columns; the Python API also passes arrays and sparse matrices."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Features and target, with the weights, groups and times that must follow a row into every split and fold."""

    X: Features
    y: np.ndarray
    task: Task
    weight: np.ndarray | None = None
    groups: np.ndarray | None = None
    """A whole number per row."""
    time: np.ndarray | None = None
    """A number per row; only its order matters."""
    raw: Features = None
    """The X that a caller in Python passed, if it differs from `X`. The caller's own estimators are fitted on this."""

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def targets(self) -> np.ndarray:
        """The perfect predictions, of shape (rows, width)."""
        return self.task.targets(self.y)

    @cached_property
    def target_weights(self) -> np.ndarray:
        return self.task.target_weights(self.y, self.weight)

    @property
    def weight_or_ones(self) -> np.ndarray:
        return np.ones(len(self)) if self.weight is None else self.weight

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean of values of shape (..., rows)."""
        return values.mean(axis=-1) if self.weight is None else values @ self.weight / self.weight.sum()

    def take(self, positions: np.ndarray) -> "Rows":
        X, y, weight, groups, time, raw = (
            take_features(part, positions) for part in (self.X, self.y, self.weight, self.groups, self.time, self.raw)
        )
        return Rows(X, y, self.task, weight, groups, time, raw)

    def with_features(self, X: Features) -> "Rows":
        return replace(self, X=X, raw=None)

    @cached_property
    def notes(self) -> dict[Any, Any]:
        """A cache for facts about these rows that are slow to compute."""
        return {}

    @cached_property
    def features(self) -> "SharedFeatures":
        return SharedFeatures(self.X)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that changes with any cell, column name, type or label."""
        parts = (self.y, self.task.labels, self.weight, self.groups, self.time)
        return fingerprint(self.features, *map(pd.DataFrame, parts))


@dataclass(frozen=True, eq=False)
class SharedFeatures:
    """The features of a whole table. Splits and work units share them, and hold positions in place of copies."""

    X: Features
    notes: dict[str, Any] = field(default_factory=dict)
    """A cache for facts about the table that are slow to compute."""

    def __reduce__(self) -> tuple[type, tuple[Features]]:
        return SharedFeatures, (self.X,)  # Without the hashes.

    def take(self, positions: np.ndarray) -> Features:
        return take_features(self.X, positions)

    def digest(self, positions: np.ndarray | slice = slice(None)) -> bytes:
        """The bytes that represent these rows in a fingerprint."""
        layout, by_row = self._hashes
        chosen = by_row[positions]
        return repr(((len(chosen), len(layout)), layout)).encode() + (chosen.tobytes() if layout else b"")

    @cached_property
    def _hashes(self) -> tuple[list[tuple[str, str]], np.ndarray]:
        table = pd.DataFrame(self.X)
        layout = [(str(name), kind.kind) for name, kind in table.dtypes.items()]
        return layout, pd.util.hash_pandas_object(table, index=False).to_numpy() if table.size else np.zeros(len(table))


def take_features(X: Features, positions: np.ndarray) -> Features:
    if X is None:
        return None
    return X.take(positions) if isinstance(X, pd.DataFrame) else X[positions]


def row_blocks(count: int) -> list[np.ndarray]:
    """The positions of the rows to work on together. Each step's copies of a million rows would take gigabytes."""
    return np.array_split(np.arange(count), max(1, math.ceil(count / _ROWS_AT_ONCE)))


def fingerprint(*tables: pd.DataFrame | SharedFeatures) -> str:
    """A digest of the cells, names and types. Stored runs are paired by it, so it must never change."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update((table if isinstance(table, SharedFeatures) else SharedFeatures(table)).digest())
    return digest.hexdigest()[:32]
