"""Models that are trained elsewhere: the folds that they get, and the file of predictions that comes back."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.core.paths import existing_file
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.table import Column, Table
from stacklab.data.read.files import read_table
from stacklab.data.read.grid import Landmarks
from stacklab.data.settings import DataSettings
from stacklab.experiment.settings import Settings
from stacklab.experiment.splits import Split
from stacklab.learners.learner import Learner
from stacklab.storage.spreadsheet import unguard

TEST = "test"
_KEYS = ["split", "row", "fold"]
_REMEDY = "Write the folds with `stacklab folds` and this run's overrides, and predict on those."


def fold_table(splits: Sequence[Split], settings: Settings) -> pd.DataFrame:
    """`split, row, fold`, with each split's training rows before its test rows."""
    if settings.folds.used.get("repeats", 1) > 1 or settings.folds.kind not in ("kfold", "loo"):
        used = "folds.repeats" if settings.folds.kind == "kfold" else f"folds={settings.folds.kind}"
        raise StacklabError(
            f"A file of folds gives each row one fold, whose model is fitted on all the others, and {used} does not "
            "work so. Use folds=kfold without repeats, or folds=loo."
        )
    if settings.splits.kind == "fresh":
        raise StacklabError("splits=fresh draws rows that no other program has. Use splits=random or a file.")
    tables = []
    for split in splits:
        fold = np.full(len(split.train) + len(split.test), TEST, dtype=object)
        for number, (_, held) in enumerate(split.for_learners(settings.folds, settings.seed).folds):
            fold[held] = str(number)
        rows = split.dataset.row_numbers[np.r_[split.train, split.test]]
        tables.append(pd.DataFrame({"split": split.name, "row": rows, "fold": fold}))
    return pd.concat(tables, ignore_index=True)


def read_outside(
    layers: list[list[Learner]], splits: Sequence[Split], settings: Settings
) -> dict[str, dict[str, np.ndarray]]:
    """Read the predictions that were made elsewhere, by split and learner, in the form of `SplitData.given`."""
    given: dict[str, dict[str, np.ndarray]] = {split.name: {} for split in splits}
    if above := [learner.name for layer in layers[1:] for learner in layer if learner.file]:
        raise StacklabError(f"'{above[0]}' is a file of predictions, so it cannot be fitted on the layer below.")
    for learner in (learner for learner in layers[0] if learner.file is not None):
        key = f"learner.{learner.name}.file"
        if settings.importance:
            raise StacklabError(f"importance=true has shuffled rows predicted, which {key} cannot do. Leave one out.")
        try:
            expected = fold_table(splits, settings)
            predictions = _read(existing_file(str(learner.file), "file"), expected, splits[0])
        except StacklabError as error:
            raise StacklabError(f"{key}: {str(error).removeprefix('file: ')}") from None
        for name, positions in expected.groupby("split").indices.items():
            given[str(name)][learner.name] = predictions[positions]
    return given


def _read(file: Path, expected: pd.DataFrame, split: Split) -> np.ndarray:
    """The predictions in the order of `expected`."""
    task, is_log = split.dataset.rows.task, split.dataset.settings.target_transform == "log1p"
    table = read_table(file, Landmarks(_KEYS), DataSettings())
    needed = [*_KEYS, *task.columns(task.output_name)]
    columns = table.find(needed)
    if missing := [name for name in needed if name not in columns]:
        raise StacklabError(f"{table.origin} has no column '{missing[0]}'. It needs: {', '.join(needed)}.")
    reader = ColumnReader(table, DataSettings())
    readings = [reader.numbers(columns[name]) for name in needed[len(_KEYS) :]]
    for reading in readings:
        reading.refuse_if_in_doubt()
    values = np.column_stack([reading.values for reading in readings])

    splits, folds = (_names(columns[key], set(expected[key])) for key in ("split", "fold"))
    rows = reader.numbers(columns["row"]).values
    has_two_files = split.dataset.second_file is not None  # Each numbers its rows from 0.
    known = [expected["split"], expected["row"].astype(float), has_two_files & (expected["fold"] == TEST)]
    found = [splits, rows, has_two_files & (folds == TEST)]
    place = pd.MultiIndex.from_arrays(known).get_indexer(pd.MultiIndex.from_arrays(found))
    flawed, flaw = task.flaws(values)
    _refuse_the_first_fault(
        table,
        {
            f"this run has no such split and row. {_REMEDY}": place < 0,
            "its split and row are in an earlier line too.": pd.Series(place).duplicated().to_numpy(),
            f"this run has that row in another fold. {_REMEDY}": folds != expected["fold"].to_numpy()[place],
            "a prediction is missing, infinite or no number.": ~np.isfinite(values).all(axis=1),
            f"{flaw}.": flawed,
            "predictions are on the target's own scale, so they lie above -1.": (values.min(axis=1) <= -1) & is_log,
        },
        [columns[name] for name in needed],
    )
    if len(lacking := np.setdiff1d(np.arange(len(expected)), place)):
        name, row, fold = expected.iloc[lacking[0]]
        raise StacklabError(
            f"{table.origin} lacks {len(lacking):,} of the {len(expected):,} lines that `stacklab folds` writes. "
            f"The first is split {name}, row {row}, fold {fold}."
        )
    return task.tidied(np.log1p(values) if is_log else values)[np.argsort(place)]


def _names(column: Column, known: set[str]) -> np.ndarray:
    """The column's cells as names of splits or folds. A program that holds the table as floats writes 3.0 for 3."""
    texts = [str(unguard(text)) for text in column.texts.distinct]
    names = [text if text in known else text.removesuffix(".0") for text in texts]
    return np.array(names, dtype=object)[column.texts.codes]


def _refuse_the_first_fault(table: Table, faults: dict[str, np.ndarray], shown: list[Column]) -> None:
    if found := [(int(lines.argmax()), order, why) for order, (why, lines) in enumerate(faults.items()) if lines.any()]:
        position, _, why = min(found)
        cells = ", ".join(f"{each.name} {each.text_at(position)!r}" for each in shown[:6])
        raise StacklabError(f"{table.origin}, {shown[0].place(position)} ({cells}): {why}")
