"""The file of `data.test`. Its features are read as new rows are, and its target as the first file's was."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, warn
from stacklab.core.paths import existing_file
from stacklab.core.rows import Rows
from stacklab.data.checks.copies import find_copies
from stacklab.data.columns.roles import ROLES
from stacklab.data.columns.table import Table
from stacklab.data.dataset import Dataset, SecondFile
from stacklab.data.differences import differences
from stacklab.data.read.files import read_table
from stacklab.data.read.grid import Landmarks
from stacklab.data.rows_kept import KeptRows, keep_data_rows
from stacklab.data.settings import DataSettings
from stacklab.data.sources import BUILTIN_PREFIX, shipped_table
from stacklab.data.subgroups import read_subgroups

_NOTABLE_SHARE = 0.001
_WITHOUT_THE_COLUMN = {
    "groups": "its rows count as independent",
    "time": "its rows count as independent",
    "weight": "each of its rows counts once",
}


def with_second_file(dataset: Dataset, is_categorical: bool) -> Dataset:
    """`is_categorical` is about the target."""
    try:
        kept = _data_rows(dataset.settings, is_categorical)
        task = dataset.rows.task
        y = task.coded(pd.DataFrame(kept.target.task.observed(kept.target.y)))
        rows = Rows(dataset.schema.read(kept.table, dataset.settings), y, task, **_roles(kept, dataset.settings))
        subgroups = read_subgroups(kept, dataset.settings)
    except StacklabError as error:
        raise StacklabError(f"data.test: {str(error).removeprefix('data.test: ')}") from None
    _warn_of_copies(dataset, rows)
    found = differences(dataset.rows, rows, dataset.schema)
    dropped = f" ({kept.without_target:,} with no target dropped)" if kept.without_target else ""
    lines = [f"Test file: {kept.table.origin}, {len(rows):,} rows{dropped}; {kept.target.summary}"]
    lines += [f"Rows left out of it: {', '.join(kept.table.left_out)}"] if kept.table.left_out else []
    lines += [f"It differs much in {each}" for each in found] or ["No column differs much between the two files"]
    second = SecondFile(rows, kept.row_numbers, subgroups, found)
    return replace(dataset, second_file=second, description="\n  ".join([dataset.description, *lines]))


def _data_rows(settings: DataSettings, is_categorical: bool) -> KeptRows:
    path, target = str(settings.test), str(settings.target)
    if path.startswith(BUILTIN_PREFIX):
        table = shipped_table(path.removeprefix(BUILTIN_PREFIX), settings)
    else:
        table = read_table(existing_file(path, "data.test"), Landmarks([target]), settings)
    return keep_data_rows(table, _named(table, target), is_categorical, settings)


def _named(table: Table, target: str) -> str:
    if not (found := table.find([target])):
        raise StacklabError(
            f"{table.origin} has no column '{target}', so it cannot be scored. To predict rows that have no target, "
            "use `stacklab fit` and then `stacklab predict`."
        )
    return found[target].name


def _roles(kept: KeptRows, settings: DataSettings) -> dict[str, np.ndarray]:
    roles = {}
    for role, read in ROLES.items():
        if (name := getattr(settings, role)) is None:
            continue
        column = kept.table.find([name]).get(name)
        if column is None:
            warn(f"{kept.table.origin} has no column '{name}' for data.{role}, so {_WITHOUT_THE_COLUMN[role]}.")
        elif role == "weight" or len(column.texts.distinct) > 1:  # A cohort is often one whole site, or one year.
            roles[role] = read(column, kept.reader)
    return roles


def _warn_of_copies(dataset: Dataset, test: Rows) -> None:
    train = dataset.rows
    if dataset.settings.copies == "apart":
        return
    copies = find_copies(pd.concat([train.X, test.X], ignore_index=True), np.r_[train.y, test.y])
    share = 0.0 if copies is None else np.isin(copies[len(train) :], copies[: len(train)]).mean()
    if share >= _NOTABLE_SHARE:
        warn(
            f"{share:.1%} of the rows of data.test are copies of training rows, so the scores are better than new "
            "records would get. Remove them from one file, or add data.copies=apart if they are different cases."
        )
