"""The two ways in: a dataset to fit on, and new rows to predict."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.core.paths import existing_file
from stacklab.core.rows import Rows, fingerprint
from stacklab.data.columns import ColumnReader, Reading
from stacklab.data.dataset import Dataset
from stacklab.data.description import describe_dataset
from stacklab.data.files import read_table
from stacklab.data.free_text import find_free_text
from stacklab.data.grid import Landmarks
from stacklab.data.roles import read_groups, read_time, read_weight
from stacklab.data.schema import Schema
from stacklab.data.settings import DataSettings, list_override
from stacklab.data.sources import open_source
from stacklab.data.table import Table
from stacklab.data.target import read_target
from stacklab.data.traps import warn_about_features, warn_about_totals

_ROLES = {"groups": read_groups, "time": read_time, "weight": read_weight}


def load_dataset(settings: DataSettings, seed: int) -> Dataset:
    """Read and check the dataset. Only a simulation uses `seed`; its first `n_train` rows are the training rows."""
    source = open_source(settings, seed)
    target_column = source.table.column(source.target, "data.target")
    categorical = _names(source.table, [*settings.categorical, *source.categorical], "data.categorical")
    reader = ColumnReader(source.table, settings)
    target = read_target(target_column, reader, settings, target_column.name in categorical)

    table = source.table.take(target.row_numbers)
    set_aside = _set_aside(table, target.name, settings)
    readings = {column.name: reader.infer(column) for column in table.columns if column.name != target.name}
    offered = {name: reading for name, reading in readings.items() if name not in set_aside}
    given = None if settings.text is None else _names(table, settings.text, "data.text") - categorical
    texts = find_free_text(offered, categorical) if given is None else given
    features = _features(offered, categorical, texts, reader, settings)
    free_text = [name for name in features if name in texts]
    empty = [name for name in offered if name not in features]
    schema = Schema.learn(features, target.name, settings, free_text)
    roles = {
        role: read(table.column(name, f"data.{role}"), reader)
        for role, read in _ROLES.items()
        if (name := getattr(settings, role)) is not None
    }
    rows = Rows(schema.assemble(features), target.y, target.task, **roles)
    amounts = [reader.numbers(table.column(target.name, "data.target")), *readings.values()]
    totals = warn_about_totals(table, [reading.values for reading in amounts if reading.kind == "number"])
    judged = rows.take(np.setdiff1d(np.arange(len(rows)), totals)) if len(totals) else rows
    warn_about_features(
        judged, [name for name, kind in schema.inputs.items() if kind != "date" and name not in free_text]
    )

    name = settings.name or source.name
    settled = settings.model_copy(
        update={"name": name, "target": target.name, "task": rows.task.name, "text": free_text}
    )
    return Dataset(
        name=name,
        rows=rows,
        row_numbers=target.row_numbers,
        total_rows=len(source.table),
        schema=schema,
        source=source.address,
        table_fingerprint=_table_fingerprint(readings, rows, reader),
        description=describe_dataset(source.table, target, features, empty, settled),
        settings=settled,
    )


def read_new_rows(
    path: str | Path, schema: Schema, keep: Sequence[str], options: DataSettings | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The model's features for every row of a file, and the `keep` columns as the file spells them."""
    options = options or DataSettings()
    table = read_table(existing_file(path, "FILE"), Landmarks(list(schema.inputs)), options)
    kept = {name: table.column(name, "--keep").texts.array().fillna("") for name in keep}
    features = schema.read(table, options)
    if not len(table):
        raise StacklabError(f"{table.origin} has no rows below its header.")
    return features, pd.DataFrame(kept, index=features.index, dtype="str")


def _names(table: Table, given: Sequence[str], key: str) -> set[str]:
    """The table's own spelling of the given names."""
    found = table.find(given)
    return {(found.get(name) or table.column(name, key)).name for name in given}


def _set_aside(table: Table, target: str, settings: DataSettings) -> set[str]:
    """The columns that the settings keep out of the features."""
    given = {"drop": settings.drop} | {role: [name] for role in _ROLES if (name := getattr(settings, role)) is not None}
    by_key = {key: _names(table, names, f"data.{key}") for key, names in given.items()}
    if clash := next((key for key, names in by_key.items() if target in names), None):
        raise StacklabError(f"data.{clash} names '{target}', which is the target.")
    return set().union(*by_key.values())


def _features(
    offered: Mapping[str, Reading],
    categorical: set[str],
    texts: Collection[str],
    reader: ColumnReader,
    settings: DataSettings,
) -> dict[str, Reading]:
    """The offered columns that hold anything."""
    chosen = dict.fromkeys(texts, reader.free_text) | dict.fromkeys(categorical, reader.text)
    readings = {name: chosen[name](r.column) if name in chosen else reader.feature(r) for name, r in offered.items()}
    features = {name: reading for name, reading in readings.items() if not reading.gaps.all()}
    if not features:
        raise StacklabError("No column is left to predict from. Check data.drop and data.separator.")
    for name, reading in features.items():
        if (
            reading.kind == "text"
            and name not in texts
            and (count := len(reading.categories)) > settings.max_categories
        ):
            raise StacklabError(
                f"Column '{name}' has {count:,} categories, over the limit of {settings.max_categories:,}. "
                f"Add {list_override('drop', name)}, or {list_override('text', name)} if it is free text, "
                "or raise data.max_categories."
            )
    return features


def _table_fingerprint(readings: Mapping[str, Reading], rows: Rows, reader: ColumnReader) -> str:
    """The target's values and classes stand for its task and transform."""
    columns = {}
    for name, reading in sorted(readings.items()):
        if reading.column.typed and reading.column.typed.fingerprint_text:
            reading = reader.infer(replace(reading.column, cells=reading.column.written))
        if not reading.gaps.all():
            columns[name] = reading.values
    return fingerprint(pd.DataFrame(columns, copy=False), *map(pd.DataFrame, (rows.y, rows.task.labels, rows.weight)))
