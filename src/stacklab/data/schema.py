"""What a model was trained on, so that new rows are turned into the same features."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, warn
from stacklab.data.columns import ColumnReader, Kind, Reading
from stacklab.data.dates import date_features
from stacklab.data.frames import table_from_frame
from stacklab.data.settings import DataSettings, DateOrder
from stacklab.data.table import Column, Table

_MOST_NAMES_LISTED = 20
_ROWS_THAT_SHOW_A_PATTERN = 5


@dataclass(frozen=True)
class Schema:
    inputs: dict[str, Kind]
    """The columns that new rows must have."""
    target: str
    target_transform: str | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    date_orders: dict[str, DateOrder] = field(default_factory=dict)
    with_hour: list[str] = field(default_factory=list)
    """The date columns that had times of day."""
    gap_marks: list[str] = field(default_factory=list)

    @classmethod
    def learn(cls, readings: Mapping[str, Reading], target: str, settings: DataSettings) -> "Schema":
        items = readings.items()
        return cls(
            inputs={name: reading.kind for name, reading in items},
            target=target,
            target_transform=settings.target_transform,
            categories={name: r.categories for name, r in items if r.kind == "text"},
            units={name: reading.unit for name, reading in items if reading.unit},
            date_orders={name: reading.date_order for name, reading in items if reading.date_order},
            with_hour=[name for name, r in items if r.kind == "date" and (r.values % 1 > 0).any()],
            gap_marks=list(settings.gap_marks),
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def from_json(cls, text: str) -> "Schema":
        return cls(**json.loads(text))

    def features(self, table: pd.DataFrame) -> pd.DataFrame:
        """The model's features for a raw DataFrame, whose columns may be in any order, letter case and type."""
        return self.read(table_from_frame(table, "The table"), DataSettings())

    def read(self, table: Table, options: DataSettings) -> pd.DataFrame:
        columns = table.find(self.inputs)
        if missing := [f"'{name}'" for name in self.inputs if name not in columns]:
            more = f" and {len(missing) - _MOST_NAMES_LISTED:,} more" if len(missing) > _MOST_NAMES_LISTED else ""
            listed = ", ".join(missing[:_MOST_NAMES_LISTED])
            raise StacklabError(f"{table.origin} lacks columns that the model needs: {listed}{more}.")
        reader = ColumnReader(table, options.model_copy(update={"gap_marks": self.gap_marks + options.gap_marks}))
        return self.assemble({name: self._read_column(name, column, reader) for name, column in columns.items()})

    def assemble(self, readings: Mapping[str, Reading]) -> pd.DataFrame:
        features: dict[str, object] = {}
        for name, kind in self.inputs.items():
            values = readings[name].values
            made = date_features(name, values, name in self.with_hour) if kind == "date" else {name: values}
            if taken := [other for other in made if other != name and other in self.inputs]:
                raise StacklabError(f"The dates in '{name}' need the name '{taken[0]}'. Rename that column or drop it.")
            features.update(made)
        return pd.DataFrame(features)

    def _read_column(self, name: str, column: Column, reader: ColumnReader) -> Reading:
        if self.inputs[name] == "text":
            reading = reader.known_text(column, self.categories.get(name, []))
            self._warn_if_all_new(name, reading)
            return reading
        is_date = self.inputs[name] == "date"
        reading = reader.dates(column, self.date_orders.get(name)) if is_date else reader.numbers(column)
        if reading.strays and reading.gaps.all():
            raise StacklabError(
                f"Column '{name}' held {self.inputs[name]}s in training, but has {column.cite(reading.strays[0])}."
            )
        if reading.unit not in ("", "%", self.units.get(name, "")):
            trained = f"in {self.units[name]}" if name in self.units else "with no unit"
            raise StacklabError(f"Column '{name}' is in {reading.unit}, but was trained {trained}. Give bare numbers.")
        return reading.as_feature()

    def _warn_if_all_new(self, name: str, reading: Reading) -> None:
        present = np.flatnonzero(~reading.gaps)
        if len(present) >= _ROWS_THAT_SHOW_A_PATTERN and set(reading.categories).isdisjoint(
            self.categories.get(name, [])
        ):
            warn(
                f"No category in column '{name}' was seen in training; the first is {reading.column.cite(present[0])}."
            )
