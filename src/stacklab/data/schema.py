"""What a model was trained on, so that new rows are turned into the same features."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.data.columns.cells import ColumnKind
from stacklab.data.columns.dates import date_features
from stacklab.data.columns.features import as_feature
from stacklab.data.columns.free_text import find_free_text
from stacklab.data.columns.new_rows import Trained, read_as_trained, warn_about_empty_rows
from stacklab.data.columns.numbers import holds
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.table import Table, tidy_name
from stacklab.data.read.frames import table_from_frame
from stacklab.data.settings import DataSettings, DateOrder

_MOST_NAMES_LISTED = 20
_PLAIN_NUMBER = r" *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *|NA|N/A|n/a|NaN|nan|NULL|null|None|"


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
    marks: dict[str, str] = field(default_factory=dict)
    """A column's decimal mark, and then its mark for thousands if it had one."""
    largest: dict[str, float] = field(default_factory=dict)
    """The greatest size of a column's numbers, which tells 15 for 15% from 0.15."""
    complete: list[str] = field(default_factory=list)
    """The columns that had no gaps."""
    free_text: list[str] = field(default_factory=list)
    """The text columns that are read as language, and have no categories."""
    positions: list[int] = field(default_factory=list)
    """Where each input lay in an estimator's X, whose columns need have no names."""
    headers: dict[str, str] = field(default_factory=dict)
    """The names as they were written, where those differ."""
    plain_numbers: list[str] = field(default_factory=list)
    """The columns that any program reads as numbers: they had no unit, comma or unusual word for a gap."""
    # A pickle that lacks a field finds only a plain default, and no factory.
    with_text: Sequence[str] = ()
    """The columns of numbers or dates whose words and signs of limits are a feature too."""
    strict: Sequence[str] = ()
    """The columns of numbers or dates in which every cell could be read. New cells have to be readable too."""
    reads_limits: bool = False
    """Whether <0.3 is 0.3. A model that was trained on gaps for such cells has to get gaps."""
    header_lines: Sequence[list[str]] = ()
    """The inputs' cells in each line below the header that was no data."""

    @classmethod
    def learn(
        cls, readings: Mapping[str, Reading], target: str, settings: DataSettings, free_text: list[str]
    ) -> "Schema":
        """What was decided in reading these features."""
        items = readings.items()
        numbers = {name: r for name, r in items if r.kind == "number" and not r.gaps.all()}
        return cls(
            inputs={name: reading.kind for name, reading in items},
            target=target,
            target_transform=settings.target_transform,
            categories={name: r.categories for name, r in items if r.kind == "text" and name not in free_text},
            free_text=free_text,
            units={name: reading.unit for name, reading in items if reading.unit},
            date_orders={name: reading.date_order for name, reading in items if reading.date_order},
            with_hour=[name for name, r in items if r.kind == "date" and (r.values > np.floor(r.values)).any()],
            gap_marks=list(settings.gap_marks),
            marks={name: marks for name, r in numbers.items() if (marks := _marks(r))},
            largest={name: float(np.fmax.reduce(np.abs(r.values))) for name, r in numbers.items()},
            complete=[name for name, reading in items if not reading.gaps.any()],
            headers={name: r.column.header for name, r in items if r.column.header not in ("", name)},
            plain_numbers=[name for name, reading in numbers.items() if _is_plain(reading)],
            with_text=[name for name, reading in items if reading.text is not None],
            strict=[name for name, reading in items if reading.kind != "text" and not reading.strays],
            reads_limits=True,
            header_lines=[],
        )

    @classmethod
    def of_frame(cls, frame: pd.DataFrame) -> tuple["Schema", pd.DataFrame]:
        """The schema of a DataFrame that holds features alone, and its features under the same index."""
        names = [tidy_name(str(name)) for name in frame.columns]
        if len(set(names)) < len(names):
            names = [f"{name} ({position})" for position, name in enumerate(names)]
        table = table_from_frame(frame.set_axis(names, axis=1).reset_index(drop=True), "X")
        reader = ColumnReader(table, DataSettings())
        inferred = {column.name: reader.infer(column) for column in table.columns}
        free_text = find_free_text(inferred)
        readings = {
            name: reader.free_text(reading.column) if name in free_text else as_feature(reading, reader)
            for name, reading in inferred.items()
        }
        positions = [n for n, name in enumerate(names) if not readings[name].gaps.all()] or list(range(len(names)))
        schema = cls.learn({names[n]: readings[names[n]] for n in positions}, "", DataSettings(), free_text)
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
        trained = self._by_column()
        readings = {
            name: reader.free_text(column) if name in self.free_text else read_as_trained(column, trained[name], reader)
            for name, column in columns.items()
        }
        warn_about_empty_rows(list(readings.values()))
        return self.assemble(readings)

    def assemble(self, readings: Mapping[str, Reading]) -> pd.DataFrame:
        """The features of columns that are read already. A date gives several, and so may a number."""
        features: dict[str, object] = {}
        for name, kind in self.inputs.items():
            values = readings[name].values
            made: dict[str, Any] = (
                date_features(name, values, name in self.with_hour) if kind == "date" else {name: values}
            )
            if name in self.with_text:
                made[f"{name}.text"] = readings[name].text
            if taken := [other for other in made if other != name and other in self.inputs]:
                raise StacklabError(
                    f"The {kind}s in '{name}' need the name '{taken[0]}'. Rename that column or drop it."
                )
            features.update(made)
        return pd.DataFrame(features)

    @property
    def features_by_column(self) -> dict[str, list[str]]:
        """The names of what `assemble` makes of each input."""
        names = {
            name: list(date_features(name, np.zeros(1), name in self.with_hour)) if kind == "date" else [name]
            for name, kind in self.inputs.items()
        }
        return {name: [*own, f"{name}.text"] if name in self.with_text else own for name, own in names.items()}

    def _by_column(self) -> dict[str, Trained]:
        complete, strict = set(self.complete), set(self.strict)
        return {
            name: Trained(
                kind,
                self.categories.get(name, []),
                self.units.get(name, ""),
                self.marks.get(name, ""),
                self.largest.get(name),
                self.date_orders.get(name),
                name in complete,
                name in strict,
                name in self.with_text,
                self.reads_limits,
            )
            for name, kind in self.inputs.items()
        }


def _is_plain(reading: Reading) -> bool:
    column = reading.column
    if column.typed:
        return column.cells.dtype.kind in "iuf"
    if reading.read_as_written:  # The pattern takes longer than reading the file did.
        return True
    return reading.decimal == "." and bool(column.written.str.fullmatch(_PLAIN_NUMBER, na=True).all())


def _marks(reading: Reading) -> str:
    """The column's decimal and thousands marks. They are empty for bare whole numbers, which show neither."""
    column, thousands = reading.column, "," if reading.decimal == "." else "."
    if not column.typed and holds(column.written[~reading.gaps] if reading.strays else column.written, thousands):
        return reading.decimal + thousands
    return reading.decimal if reading.decimal == "," or (reading.values > np.floor(reading.values)).any() else ""
