"""Decides which columns stay out of the features, and warns where only the user can decide."""

import re
from collections.abc import Collection, Mapping

import numpy as np

from stacklab.core.errors import warn
from stacklab.data.checks.copies import record_numbers
from stacklab.data.checks.ids import counts_rows, is_named_as_time, is_row_id
from stacklab.data.checks.leaks import copies_target, gaps_nearly_determine, values_nearly_determine
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.table import UNNAMED
from stacklab.data.settings import list_override
from stacklab.data.target import TargetColumn

ROW_ID, TARGET_COPY = "a row id", "a copy of the target"
_ROWS_SAMPLED = 10_000
_DATE_NAME = re.compile(r"date|datum|fecha", re.I)
_SERIAL_1950, _SERIAL_2000, _SERIAL_2035 = 18_264, 36_526, 49_310
_FEWEST_DATES = 20
_STANDARD_ERRORS = 4


def screen_features(features: Mapping[str, Reading], target: TargetColumn, exempt: Collection[str]) -> dict[str, str]:
    """The features to leave out, each with its reason."""
    left_out: dict[str, str] = {}
    for y, has_classes in target.sides or [(target.y, target.task.usage.has_classes)]:
        left_out |= _screened(features, y, has_classes, {*exempt, *left_out})
    return left_out


def _screened(features: Mapping[str, Reading], y: np.ndarray, has_classes: bool, exempt: set[str]) -> dict[str, str]:
    once_each = _one_of_each_record(features, y)
    # Shuffled, so that the file's order breaks no tie.
    sample = np.random.default_rng(0).choice(len(y), min(len(y), _ROWS_SAMPLED), replace=False)
    left_out, y_once_each, some_y = {}, y[once_each], y[sample]
    for name, reading in features.items():
        if name in exempt or reading.kind == "date":
            continue
        cells = reading.values
        some = np.asarray(cells[sample])
        if is_row_id(name, cells[once_each], y_once_each):
            left_out[name] = ROW_ID
        elif copies_target(some, some_y, has_classes) and _is_copy_throughout(name, np.asarray(cells), y, has_classes):
            left_out[name] = TARGET_COPY
        elif reading.kind == "number" and _counts_and_follows(name, cells, y):
            warn(
                f"Column '{name}' counts the rows, and the target follows it. "
                f"If it only tells the order of the file, add {list_override('drop', name)}. "
                f"If it is a real feature, {list_override('keep', name)} confirms that."
            )
        else:
            _warn_if_suspect(name, some, some_y, has_classes)
    return left_out


def _one_of_each_record(features: Mapping[str, Reading], y: np.ndarray) -> np.ndarray | slice:
    """A row that was pasted twice has its id twice. A saved index may have been added since, so it is passed over."""
    named = [reading.values for name, reading in features.items() if not name.startswith(UNNAMED)]
    record = record_numbers(y, named)
    return slice(None) if record[-1] + 1 == len(y) else np.unique(record, return_index=True)[1]


def _is_copy_throughout(name: str, cells: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    """A target that grows steadily with the days or years is no reason to leave those out."""
    counts_time = cells.dtype != object and is_named_as_time(name) and counts_rows(cells[~np.isnan(cells)])
    return not counts_time and copies_target(cells, y, has_classes)


def _counts_and_follows(name: str, cells: np.ndarray, y: np.ndarray) -> bool:
    if cells[0] not in (0, 1) or (np.diff(cells) != 1).any() or is_named_as_time(name):
        return False
    return bool(abs(np.corrcoef(cells, y)[0, 1]) > _STANDARD_ERRORS / np.sqrt(len(y)))


def _warn_if_suspect(name: str, cells: np.ndarray, y: np.ndarray, has_classes: bool) -> None:
    if gaps_nearly_determine(cells, y):
        finding = f"Whether column '{name}' has a gap nearly determines the target."
    elif values_nearly_determine(cells, y, has_classes):
        finding = f"Column '{name}' alone nearly determines the target."
    else:
        if _are_serial_dates(name, cells):
            warn(f"Column '{name}' may hold a spreadsheet's serial dates, read as plain numbers. Save them as dates.")
        return
    warn(
        f"{finding} If that is known only once the target is, the scores are too good: add "
        f"{list_override('drop', name)}. If it is known before, {list_override('keep', name)} confirms that."
    )


def _are_serial_dates(name: str, cells: np.ndarray) -> bool:
    if cells.dtype == object:
        return False
    values, is_named_so = cells[~np.isnan(cells)], _DATE_NAME.search(name)
    earliest = _SERIAL_1950 if is_named_so else _SERIAL_2000
    if len(values) < _FEWEST_DATES or values.min() <= earliest or values.max() >= _SERIAL_2035:
        return False
    return len(np.unique(values)) >= _FEWEST_DATES and bool(is_named_so or (values % 1 == 0).all())
