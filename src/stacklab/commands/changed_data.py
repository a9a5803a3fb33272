"""Whether a run's file has changed since the run. Another release may read the same file into other rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stacklab.commands.jobs import Job
from stacklab.data.changes import changed_features, changed_values, column_fingerprints
from stacklab.data.columns.table import Column, Table, caseless
from stacklab.data.dataset import Dataset
from stacklab.data.sources import open_source
from stacklab.execution.code import code_digests
from stacklab.storage.tables import RunResult
from stacklab.tracking.runs import data_digest, feature_kinds, load_result
from stacklab.tracking.store import Store


def differences(run: RunResult, store: Store, dataset: Dataset) -> str:
    """How the dataset differs from the one that was scored, as the end of a sentence."""
    changes = changed_features(feature_kinds(store, run.run_id) or dataset.schema.inputs, dataset.schema.inputs)
    changes += changed_values(run.manifest.column_fingerprints, column_fingerprints(dataset))
    return f": {'; '.join(changes)}" if changes else ""


def is_by_this_code(run: RunResult) -> bool:
    return run.manifest.code_digests.get("stacklab") == code_digests([])["stacklab"]


def has_file_changed(run: RunResult, store: Store, job: Job) -> bool:
    """Whether the file has changed.

    This is False if a different reading of the same file could explain the difference.
    """
    dataset = job.experiment.dataset
    if dataset.rows.fingerprint == run.manifest.data_fingerprint:
        return False
    if digest := data_digest(store, run.run_id):
        return digest != job.data_digest
    if is_by_this_code(run):
        return True
    if dataset.settings.path is None:
        return False
    table = open_source(dataset.settings, seed=0).table
    known = [*run.manifest.column_fingerprints] or [*feature_kinds(store, run.run_id)]
    return (
        len(table.find(known)) < len(known)
        or not _has_same_targets(load_result(store, run.run_id), dataset, table)
        or _plain_cells_differ(run, known, dataset, table)
    )


def _has_same_targets(run: RunResult, dataset: Dataset, table: Table) -> bool:
    """Whether the targets are those that the run stored with its predictions."""
    stored = pd.concat(part[["row", "y"]] for files in run.predictions.values() for part in (files.oof, files.test))
    then = stored.drop_duplicates("row").set_index("row")["y"]
    now = pd.Series(dataset.rows.task.values(dataset.rows.y), dataset.row_numbers)
    cells = pd.Series(table.column(dataset.schema.target, "data.target").texts.array())
    rows = then.index.intersection(now.index)
    return bool(cells.reindex(then.index).notna().all()) and _agree(then[rows], now[rows], cells[rows], run)


def _agree(then: pd.Series, now: pd.Series, cells: pd.Series, run: RunResult) -> bool:
    """Whether the targets agree. Classes may have been merged since the run, but each must cover the same cells."""
    if not run.task.usage.has_classes:
        return bool(np.allclose(then, now, rtol=1e-12, atol=0))
    pairs = pd.DataFrame({"then": then.astype(str), "now": now.astype(str), "cell": cells}).drop_duplicates()
    is_renamed = np.array([caseless(old) not in map(caseless, today) for old, *today in pairs.to_numpy()], dtype=bool)
    is_taken = pairs["then"].isin(pairs["now"])
    return not pairs["cell"].duplicated().any() and not (is_taken & is_renamed).any()


def _plain_cells_differ(run: RunResult, known: list[str], dataset: Dataset, table: Table) -> bool:
    """Whether a column differs that can be read in only one way: plain numbers, or text that is taken as written."""
    rows, schema = dataset.rows, dataset.schema
    values = {name: rows.X[name] for name in schema.inputs} | {schema.target: pd.Series(rows.task.values(rows.y))}
    columns = table.take(dataset.row_numbers).find(values)
    plain = {name for name, column in columns.items() if _is_plain(column, values[name])}
    plain |= {name for name, kind in schema.inputs.items() if kind == "date" and values[name].notna().all()}
    scored = int((run.splits["n_train"] + run.splits["n_test"]).max())
    if (
        len(rows) != scored
    ):  # A missing row may be a total that is now left out. An extra row is new if its target is plain.
        return len(rows) > scored and schema.target in plain and run.config["splits"]["kind"] != "time"
    if known and plain - {*known, schema.target}:
        return True
    if then := run.manifest.column_fingerprints:
        now = column_fingerprints(dataset)
        weight = {dataset.settings.weight} & then.keys()
        return any(then[name] != now[name] for name in (plain - {schema.target}) | weight if name in then)
    is_comparable = plain == values.keys() and set(known) == set(schema.inputs) and dataset.settings.groups is None
    return is_comparable and replace(rows, groups=None).fingerprint != run.manifest.data_fingerprint


def _is_plain(column: Column, values: pd.Series) -> bool:
    cells = pd.Series(column.texts.array(), dtype=object)
    present, read = cells.notna().to_numpy(), values.notna().to_numpy()
    if values.dtype.kind in "iuf":
        present = present & ~cells.isin(["NA", "N/A", "NaN", "nan"]).to_numpy()
        return bool(
            (pd.to_numeric(cells, errors="coerce").notna().to_numpy() == present).all() and (present == read).all()
        )
    return bool((present == read).all() and (cells[present].to_numpy() == values.astype(str).to_numpy()[present]).all())
