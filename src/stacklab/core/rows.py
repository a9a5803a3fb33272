"""The rows that a model is fitted on or scored on."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

Task = Literal["regression", "classification"]
Features = Any
"""A DataFrame of float and text columns; the Python API also passes arrays and sparse matrices."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Features and target, with whatever else must follow a row into every split and fold."""

    X: Features
    y: np.ndarray
    """Floats, or for classification positions in `classes`."""
    classes: np.ndarray | None = None
    """Every label of the whole dataset, sorted, so that a subset that lacks a class still has its column."""
    weight: np.ndarray | None = None
    groups: np.ndarray | None = None
    """A whole number per row."""
    time: np.ndarray | None = None
    """A number per row; only its order matters."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def width(self) -> int:
        """The numbers in one prediction: one for regression, else one per class."""
        return 1 if self.classes is None else len(self.classes)

    @property
    def targets(self) -> np.ndarray:
        """The perfect predictions, of shape (rows, width)."""
        return self.y[:, None] if self.classes is None else np.eye(self.width)[self.y]

    def take(self, positions: np.ndarray) -> "Rows":
        weight, groups, time = (None if v is None else v[positions] for v in (self.weight, self.groups, self.time))
        return Rows(take_features(self.X, positions), self.y[positions], self.classes, weight, groups, time)

    def with_features(self, X: Features) -> "Rows":
        return replace(self, X=X)

    @cached_property
    def fingerprint(self) -> str:
        """A digest that changes with any cell, column name, type or label."""
        parts = (self.X, self.y, self.classes, self.weight, self.groups, self.time)
        return fingerprint(*(pd.DataFrame() if part is None else pd.DataFrame(part) for part in parts))


def take_features(X: Features, positions: np.ndarray) -> Features:
    if X is None:
        return None
    return X.take(positions) if isinstance(X, pd.DataFrame) else X[positions]


def fingerprint(*tables: pd.DataFrame) -> str:
    digest = hashlib.sha256()
    for table in tables:
        digest.update(repr((table.shape, [(str(name), kind.kind) for name, kind in table.dtypes.items()])).encode())
        if table.size:
            digest.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:32]
