"""What a model was trained on, so that new rows are turned into the same features."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, warn
from stacklab.data.cells import ColumnKind
from stacklab.data.columns import ColumnReader, Reading
from stacklab.data.dates import date_features
from stacklab.data.frames import table_from_frame
from stacklab.data.settings import DataSettings, DateOrder
from stacklab.data.table import Column, Table, tidy_name

_MOST_NAMES_LISTED = 20
_ROWS_THAT_SHOW_A_PATTERN = 5


@dataclass(frozen=True)
class Schema:
    """Saved models hold it as JSON, so a field keeps its name and meaning, and a new one has a default."""

    inputs: dict[str, ColumnKind]
    """The columns that new rows must have."""
    target: str
    target_transform: str | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    date_orders: dict[str, DateOrder] = field(default_factory=dict)
    with_hour: list[str] = field(default_factory=list)
    """The date columns that had times of day."""
    gap_marks: list[str] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    """Where each input lay in an estimator's X, whose columns need have no names."""

    @classmethod
    def learn(cls, readings: Mapping[str, Reading], target: str, settings: DataSettings) -> "Schema":
        """What was decided in reading these features."""
        items = readings.items()
        return cls(
            inputs={name: reading.kind for name, reading in items},
            target=target,
            target_transform=settings.target_transform,
            categories={name: r.categories for name, r in items if r.kind == "text"},
            units={name: reading.unit for name, reading in items if reading.unit},
            date_orders={name: reading.date_order for name, reading in items if reading.date_order},
            with_hour=[name for name, r in items if r.kind == "date" and (r.values > np.floor(r.values)).any()],
            gap_marks=list(settings.gap_marks),
        )

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> tuple["Schema", pd.DataFrame]:
        """The schema of a DataFrame that holds features alone, and its features under the same index."""
        names = [tidy_name(str(name)) for name in frame.columns]
        if len(set(names)) < len(names):
            names = [f"{name} ({position})" for position, name in enumerate(names)]
        table = table_from_frame(frame.set_axis(names, axis=1).reset_index(drop=True), "X")
        reader = ColumnReader(table, DataSettings())
        readings = {
            column.name: reader.text(column) if dtype == "category" else reader.infer(column).as_feature()
            for column, dtype in zip(table.columns, frame.dtypes, strict=True)
        }
        positions = [n for n, name in enumerate(names) if not readings[name].gaps.all()] or list(range(len(names)))
        schema = cls.learn({names[n]: readings[names[n]] for n in positions}, "", DataSettings())
        return replace(schema, positions=positions), schema.assemble(readings).set_axis(frame.index)

    def features_by_position(self, frame: pd.DataFrame) -> pd.DataFrame:
        """For new rows whose columns lie as they did in `of_frame`."""
        named = frame.iloc[:, self.positions].set_axis(list(self.inputs), axis=1)
        return self.features(named.reset_index(drop=True)).set_axis(frame.index)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def from_json(cls, text: str) -> "Schema":
        return cls(**json.loads(text))

    def features(self, table: pd.DataFrame) -> pd.DataFrame:
        """The model's features for a raw DataFrame, whose columns may be in any order, letter case and type."""
        return self.read(table_from_frame(table, "The table"), DataSettings())

    def read(self, table: Table, options: DataSettings) -> pd.DataFrame:
        """The model's features for a table of new rows."""
        columns = table.find(self.inputs)
        if missing := [f"'{name}'" for name in self.inputs if name not in columns]:
            more = f" and {len(missing) - _MOST_NAMES_LISTED:,} more" if len(missing) > _MOST_NAMES_LISTED else ""
            listed = ", ".join(missing[:_MOST_NAMES_LISTED])
            raise StacklabError(f"{table.origin} lacks columns that the model needs: {listed}{more}.")
        reader = ColumnReader(table, options.model_copy(update={"gap_marks": self.gap_marks + options.gap_marks}))
        return self.assemble({name: self._read_column(name, column, reader) for name, column in columns.items()})

    def assemble(self, readings: Mapping[str, Reading]) -> pd.DataFrame:
        """The features of columns that are read already. A date gives several."""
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
