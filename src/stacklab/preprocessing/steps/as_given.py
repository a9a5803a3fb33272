"""Leaves X as it is, and records the names of its columns."""

from dataclasses import dataclass, field

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Output, Step


@dataclass(frozen=True, eq=False)
class AsGiven(Step):
    names: list[str] = field(default_factory=list)
    """Empty where X is no DataFrame."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        return AsGiven([str(name) for name in getattr(rows.X, "columns", [])]), rows.X

    def transform(self, X: Features) -> Features:
        return X

    def describe(self, columns: list[Column]) -> list[Column]:
        return [Column(name) for name in self.names]

    @property
    def output(self) -> Output:
        return Output.AS_GIVEN
