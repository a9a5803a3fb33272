"""Fetches the table that the settings name: a built-in one, a simulation, a file or one from OpenML."""

import warnings
from pathlib import Path
from typing import NamedTuple

from stacklab.core.errors import StacklabError, describe, unknown_name, warn
from stacklab.core.paths import existing_file
from stacklab.data.columns.table import Table, check_width
from stacklab.data.read.files import read_table
from stacklab.data.read.frames import table_from_frame
from stacklab.data.read.grid import Landmarks
from stacklab.data.settings import DataSettings
from stacklab.data.simulations import simulate

BUILTIN = Path(__file__).resolve().parent / "builtin"
BUILTIN_PREFIX = "builtin:"
"""It stands before the name of a built-in file, where a key takes a path."""
BUILTIN_TARGETS = {
    "boston": "medv",
    "ozone": "ozone",
    "concrete": "compressive_strength",
    "sonar": "Class",
    "glass": "Type",
    "vehicle": "Class",
    "titanic": "survived",
    "boston_above_22": "above_22",
    "california": "medhousevalue",
    "pension": "net_tfa",
    **dict.fromkeys(("rotterdam", "gbsg"), "years"),
    **dict.fromkeys(("veteran", "breast", "flchain", "whas"), "time"),
}


class SourceTable(NamedTuple):
    """A table with what its source says about it."""

    table: Table
    name: str
    address: str
    target: str
    categorical: tuple[str, ...] = ()
    """Columns that the source itself declares to be categories."""


def open_source(settings: DataSettings, seed: int) -> SourceTable:
    if settings.path is not None:
        return _file(settings.path, settings)
    if settings.builtin is not None:
        return _builtin(settings.builtin, settings)
    if settings.simulation is not None:
        name = settings.simulation
        table = table_from_frame(simulate(name, settings.n_train + settings.n_test, seed), name)
        return SourceTable(table, name, f"simulation:{name}", settings.target or "y")
    if settings.id is not None:
        return _openml(settings.id, settings)
    raise StacklabError("No dataset is named. Give data=boston, or data=file with data.path and data.target.")


def builtin_file(name: str) -> Path:
    return next(file for suffix in ("csv", "parquet") if (file := BUILTIN / f"{name}.{suffix}").exists())


def _file(path: str, settings: DataSettings) -> SourceTable:
    file = existing_file(path, "data.path")
    if settings.target is None:
        raise StacklabError(f"data.target needs a value: the column of {file.name} to predict.")
    table = read_table(file, Landmarks([settings.target]), settings)
    name = (file.with_suffix("") if file.suffix.lower() == ".gz" else file).stem
    return SourceTable(table, name, str(file), settings.target)


def shipped_table(name: str, settings: DataSettings) -> Table:
    if name not in BUILTIN_TARGETS:
        raise unknown_name("data.builtin", name, BUILTIN_TARGETS)
    return read_table(builtin_file(name), Landmarks([BUILTIN_TARGETS[name]]), settings)


def _builtin(name: str, settings: DataSettings) -> SourceTable:
    table = shipped_table(name, settings)
    return SourceTable(table, name, f"builtin:{name}", settings.target or BUILTIN_TARGETS[name])


def _openml(identifier: str, settings: DataSettings) -> SourceTable:
    from sklearn.datasets import fetch_openml  # Slow to import, and no other source needs it.

    origin = f"OpenML dataset {identifier}"
    which = {"data_id": int(identifier)} if identifier.isdecimal() else {"name": identifier}
    try:
        # With pandas 3.1, the default parser crashes on categories that are numbers.
        with warnings.catch_warnings(record=True, action="always") as caught:
            fetched = fetch_openml(**which, as_frame=True, parser="liac-arff")
    except (OSError, ValueError) as error:
        raise StacklabError(f"data.id: {origin} could not be fetched ({describe(error)}).") from None
    for each in caught:  # That the dataset was withdrawn, say, or that several have its name.
        if each.category is UserWarning:
            warn(f"{origin}: {' '.join(str(each.message).split())}")
    check_width(origin, fetched.frame.shape[1], settings)
    if settings.target is None and len(fetched.target_names) != 1:
        raise StacklabError(f"{origin} has no single target of its own. Name one with data.target.")
    return SourceTable(
        table_from_frame(fetched.frame, origin),
        fetched.details["name"],
        f"openml:{fetched.details['id']}",
        settings.target or fetched.target_names[0],
        tuple(fetched.frame.select_dtypes("category").columns),
    )
