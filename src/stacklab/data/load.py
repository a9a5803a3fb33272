"""The two ways in: a dataset to fit on, and new rows to predict."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from stacklab.core.errors import StacklabError, warn
from stacklab.core.paths import existing_file
from stacklab.core.rows import Rows, fingerprint
from stacklab.data.checks.copies import find_copies, joined
from stacklab.data.checks.ids import is_repeated_id, may_name_rows
from stacklab.data.checks.screening import screen_features
from stacklab.data.checks.second_header import cells_of_line, count_header_lines, count_known_lines
from stacklab.data.columns.features import as_feature
from stacklab.data.columns.free_text import find_free_text
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.roles import ROLES
from stacklab.data.columns.table import Table
from stacklab.data.dataset import Dataset
from stacklab.data.description import describe_dataset
from stacklab.data.read.files import read_table
from stacklab.data.read.grid import Landmarks
from stacklab.data.rows_kept import SECOND_HEADER, KeptRows, keep_data_rows
from stacklab.data.schema import Schema
from stacklab.data.second_file import with_second_file
from stacklab.data.settings import DataSettings, list_override
from stacklab.data.sources import open_source
from stacklab.data.subgroups import read_subgroups

_FEWEST_JOINED_GROUPS = 10


def load_dataset(settings: DataSettings, seed: int) -> Dataset:
    """Read and check the dataset. Only a simulation uses `seed`; its first `n_train` rows are the training rows."""
    dataset = _read_dataset(settings, seed)
    pa.default_memory_pool().release_unused()  # Else Arrow keeps twice the table's size while the learners are fitted.
    return dataset


def _read_dataset(settings: DataSettings, seed: int) -> Dataset:
    source = open_source(settings, seed)
    target = source.table.column(source.target, "data.target").name
    categorical = _names(source.table, [*settings.categorical, *source.categorical], "data.categorical")
    kept = keep_data_rows(source.table, target, target in categorical, settings)

    features, free_text, left_out = _choose_features(kept, categorical, settings)
    header_lines = [cells_of_line(source.table, row, list(features)) for row in range(kept.header_lines)]
    schema = replace(Schema.learn(features, target, settings, free_text), header_lines=header_lines)
    roles = {
        role: read(kept.table.column(name, f"data.{role}"), kept.reader)
        for role, read in ROLES.items()
        if (name := getattr(settings, role)) is not None
    }
    rows = Rows(schema.assemble(features), kept.target.y, kept.target.task, **roles)
    copies = _copies(rows, features) if settings.copies == "together" else None

    name = settings.name or source.name
    chosen = {"name": name, "target": target, "task": rows.task.name, "text": free_text}
    settled = settings.model_copy(update=chosen | kept.target.settled)
    dataset = Dataset(
        name=name,
        rows=rows if copies is None else _grouped_by(copies, rows),
        row_numbers=kept.row_numbers,
        total_rows=len(source.table),
        schema=schema,
        source=source.address,
        table_fingerprint=_table_fingerprint(kept.readings, rows, kept.reader),
        description=describe_dataset(kept, features, left_out, copies, settled),
        settings=settled,
        copies=copies,
        repeated_id=None if settings.groups else _repeated_id(kept.readings, copies),
        subgroups={} if settings.test else read_subgroups(kept, settings),
    )
    return with_second_file(dataset, target in categorical) if settings.test else dataset


def read_new_rows(
    path: str | Path, schema: Schema, keep: Sequence[str], options: DataSettings | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The model's features for every row of a file, and the `keep` columns as the file spells them."""
    options = options or DataSettings()
    table = read_table(existing_file(path, "FILE"), Landmarks(list(schema.inputs)), options)
    table = table.without(np.arange(_header_lines_of_new_rows(table, schema)), SECOND_HEADER)
    if table.left_out:
        warn(f"{table.origin} gets no prediction for {', '.join(table.left_out)}.")
    kept = {name: table.column(name, "--keep").texts.array().fillna("") for name in keep}
    features = schema.read(table, options)
    if not len(table):
        raise StacklabError(f"{table.origin} has no rows below its header.")
    return features, pd.DataFrame(kept, index=features.index, dtype="str")


def _header_lines_of_new_rows(table: Table, schema: Schema) -> int:
    """Words such as `free`, which training met among the numbers, are no sign of a header."""
    with_words = {column.name for column in table.find(schema.with_text).values()}
    judged = replace(table, columns=[column for column in table.columns if column.name not in with_words])
    known = count_known_lines(table, schema.header_lines, list(schema.inputs))
    return known or count_header_lines(judged, by_categories=False)


def _names(table: Table, given: Sequence[str], key: str) -> set[str]:
    """The table's own spelling of the given names."""
    found = table.find(given)
    return {(found.get(name) or table.column(name, key)).name for name in given}


def _set_aside(table: Table, target: str, settings: DataSettings) -> set[str]:
    """The columns that the settings keep out of the features."""
    given = {"drop": settings.drop} | {role: [name] for role in ROLES if (name := getattr(settings, role)) is not None}
    by_key = {key: _names(table, names, f"data.{key}") for key, names in given.items()}
    if clash := next((key for key, names in by_key.items() if target in names), None):
        raise StacklabError(f"data.{clash} names '{target}', which is the target.")
    return set().union(*by_key.values())


def _choose_features(
    kept: KeptRows, categorical: set[str], settings: DataSettings
) -> tuple[dict[str, Reading], list[str], dict[str, str]]:
    """The features, the names of those that are free text, and the reason for each column that stacklab left out."""
    set_aside, reader = _set_aside(kept.table, kept.target.name, settings), kept.reader
    confirmed = _names(kept.table, settings.keep, "data.keep")
    if clash := confirmed & {*set_aside, kept.target.name, *kept.target.other_columns}:
        raise StacklabError(f"data.keep names '{min(clash)}', which another key keeps out of the features.")
    offered = {name: reading for name, reading in kept.readings.items() if name not in set_aside}
    given = None if settings.text is None else _names(kept.table, settings.text, "data.text") - categorical
    texts = find_free_text(offered, categorical) if given is None else given
    chosen = dict.fromkeys(texts, reader.free_text) | dict.fromkeys(categorical, reader.text)
    readings = {
        name: chosen[name](r.column) if name in chosen else as_feature(r, reader) for name, r in offered.items()
    }

    filled = {name: reading for name, reading in readings.items() if not reading.gaps.all()}
    left_out = screen_features(filled, kept.target, exempt={*confirmed, *texts})
    features = {name: reading for name, reading in filled.items() if name not in left_out}
    _refuse_unusable(features, texts, left_out, settings)
    empty = {name: "empty" for name in readings if name not in filled}
    return features, [name for name in features if name in texts], left_out | empty


def _refuse_unusable(
    features: Mapping[str, Reading], texts: Collection[str], left_out: Mapping[str, str], settings: DataSettings
) -> None:
    if not features and left_out:
        name, reason = next(iter(left_out.items()))
        raise StacklabError(
            f"No column is left to predict from: '{name}' looks like {reason}. "
            f"If it is a real feature, add {list_override('keep', name)}."
        )
    if not features:
        raise StacklabError("No column is left to predict from. Check data.drop and data.separator.")
    for name, reading in features.items():
        count = len(reading.categories) if reading.kind == "text" and name not in texts else 0
        if count > settings.max_categories:
            raise StacklabError(
                f"Column '{name}' has {count:,} categories, over the limit of {settings.max_categories:,}. "
                f"Add {list_override('drop', name)}, or {list_override('text', name)} if it is free text, "
                "or raise data.max_categories."
            )


def _copies(rows: Rows, features: Mapping[str, Reading]) -> np.ndarray | None:
    """Find copies of records. A column in which all rows differ may be an id under any name, so it is not compared."""
    ids = [name for name, reading in features.items() if reading.kind == "number" and may_name_rows(reading.values)]
    return find_copies(rows.X.drop(columns=ids) if ids else rows.X, rows.y) if len(ids) < rows.X.shape[1] else None


def _grouped_by(copies: np.ndarray, rows: Rows) -> Rows:
    if rows.groups is None:
        return replace(rows, groups=copies)
    groups = joined(rows.groups, copies)
    if groups.max() == rows.groups.max():
        return rows
    if groups.max() + 1 < _FEWEST_JOINED_GROUPS:
        raise StacklabError(
            "Copies of a record lie in different groups, and joining those would leave too few groups to split. "
            "Delete the copies, or set data.copies=apart if they are different cases."
        )
    return replace(rows, groups=groups)


def _repeated_id(readings: Mapping[str, Reading], copies: np.ndarray | None) -> str | None:
    once_each = slice(None) if copies is None else np.unique(copies, return_index=True)[1]
    return next((name for name, reading in readings.items() if is_repeated_id(name, reading.values[once_each])), None)


def _table_fingerprint(readings: Mapping[str, Reading], rows: Rows, reader: ColumnReader) -> str:
    """The target's values and classes stand for its task and transform."""
    columns = {}
    for name, reading in sorted(readings.items()):
        if reading.column.typed and reading.column.typed.fingerprint_text:
            reading = reader.infer(replace(reading.column, cells=reading.column.written))
        if not reading.gaps.all():
            columns[name] = reading.values
    return fingerprint(pd.DataFrame(columns, copy=False), *map(pd.DataFrame, (rows.y, rows.task.labels, rows.weight)))
