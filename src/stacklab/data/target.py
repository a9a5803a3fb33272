"""The target column: which task it sets, and whether anything can be learned from it."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from stacklab.core.classification import Classification
from stacklab.core.errors import StacklabError, warn
from stacklab.core.quantiles import USUAL_LEVELS, Quantiles
from stacklab.core.regression import Regression
from stacklab.core.task import Task
from stacklab.data.cells import Texts
from stacklab.data.columns import NO_VALUE, ColumnReader
from stacklab.data.features import respell
from stacklab.data.reading import Reading
from stacklab.data.settings import DataSettings, list_override
from stacklab.data.spelling import doubtful_twins
from stacklab.data.table import Column

FEWEST_ROWS = 10
_MOST_NUMBERED_CLASSES = 10
_FEWEST_ROWS_A_CLASS = 3
_TWO_CAPITALS = re.compile("[A-Z]{2}")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True, eq=False)
class TargetColumn:
    """The column to predict, read and checked."""

    name: str
    row_numbers: np.ndarray
    """The rows that have a value."""
    y: np.ndarray
    task: Task
    reason: str
    """Why the task was inferred to be what it is; empty if it was given."""
    respelled: dict[str, str] = field(default_factory=dict)
    """For each way to type a class, the usual way that took its place."""
    has_thousands_commas: bool = False


def read_target(column: Column, reader: ColumnReader, settings: DataSettings, categorical: bool) -> TargetColumn:
    column.refuse_nested()
    reading = reader.infer(column)
    task, reason = (settings.given_task, "") if settings.given_task else _infer_task(reading, settings, categorical)
    if settings.quantiles and task != "quantile":
        raise StacklabError(f"data.quantiles is for data.task=quantile, and this is {task}.")
    if task != "classification":
        reading = reading if reading.kind == "number" else reader.numbers(column)
        row_numbers, y = _quantities(reading, settings)
        of_numbers = Regression() if task == "regression" else Quantiles(np.unique(settings.quantiles or USUAL_LEVELS))
        of_numbers = of_numbers.with_positive(settings.positive)
        return TargetColumn(column.name, row_numbers, y, of_numbers, reason, {}, reading.has_thousands_commas)
    if settings.target_transform:
        raise StacklabError(f"data.target_transform is for regression, but '{column.name}' is read as classes.")
    if reading.strays and not categorical:
        confirmation = list_override("categorical", column.name)
        warn(f"{reading.describe_strays()} Each is read as a class; {confirmation} confirms that.")
    labels, respelled = (reader.labels(column), {}) if categorical else _likeliest_labels(column, reader)
    row_numbers = np.flatnonzero(pd.notna(cells := labels.array()))
    classes, y = _classes(cells[row_numbers], column.name, settings)
    of_classes = Classification(classes).with_positive(respelled.get(settings.positive or "", settings.positive))
    return TargetColumn(column.name, row_numbers, y, of_classes, reason, respelled)


def _infer_task(reading: Reading, settings: DataSettings, categorical: bool) -> tuple[str, str]:
    if categorical:
        return "classification", "the target is categorical"
    if reading.kind == "date":
        raise StacklabError(f"The target '{reading.column.name}' holds dates. Give a column of numbers or classes.")
    if reading.column.declared_categorical and reading.kind == "number" and not settings.target_transform:
        return "classification", "the target is categorical"
    if reading.kind == "text":
        return "classification", "the target is text"
    _refuse_strays(reading)
    if settings.target_transform:
        return "regression", "the target is transformed"
    values = reading.values[~reading.gaps]
    distinct = np.unique(values)
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(values) / _FEWEST_ROWS_A_CLASS)
    if few and not reading.unit and np.isfinite(distinct).all() and (distinct % 1 == 0).all():
        return "classification", f"the target has only {len(distinct)} values, all whole"
    return "regression", f"the target has {len(distinct):,} different numbers"


def _refuse_strays(reading: Reading) -> None:
    if reading.strays:
        raise StacklabError(
            f"{reading.describe_strays()} It is the target, so mend them, list them in data.gap_marks to drop their "
            "rows, or set data.task=classification."
        )


def _quantities(reading: Reading, settings: DataSettings) -> tuple[np.ndarray, np.ndarray]:
    column, values = reading.column, reading.values
    _refuse_strays(reading)
    reading.refuse_if_in_doubt()
    if (infinite := np.isinf(values)).any():
        raise StacklabError(f"The target '{column.name}' is infinite: {column.cite(int(infinite.argmax()))}.")
    if settings.target_transform and (too_low := values <= -1).any():
        cited = column.cite(int(too_low.argmax()))
        raise StacklabError(f"data.target_transform=log1p needs values above -1, but '{column.name}' has {cited}.")
    y = values[~reading.gaps]
    _refuse_too_little(y, column.name)
    return np.flatnonzero(~reading.gaps), np.log1p(y) if settings.target_transform else y


def _likeliest_labels(column: Column, reader: ColumnReader) -> tuple[Texts, dict[str, str]]:
    """With one spelling for each class, and gaps for marks such as R's NA."""
    labels, respelled = respell(reader.labels(column, NO_VALUE))
    classes, as_written = set(labels.distinct) - {""}, list_override("categorical", column.name)
    has_na = "NA" in reader.labels(column).distinct
    if has_na and classes and all(map(_TWO_CAPITALS.fullmatch, classes)) and not classes & {"NO", "OK"}:
        raise StacklabError(
            f"The target '{column.name}' has 'NA' among codes such as '{min(classes)}', so it may be a class or a gap. "
            f"Set {as_written} if it is a class, or {list_override('gap_marks', 'NA')} if it is a gap."
        )
    if twins := doubtful_twins(classes):
        raise StacklabError(
            f"The target '{column.name}' has the labels {twins[0]!r} and {twins[1]!r}, which may be one class or two. "
            f"If they are one, spell them alike. If they are two, set {as_written}."
        )
    return labels, respelled


def _classes(labels: ExtensionArray, name: str, settings: DataSettings) -> tuple[np.ndarray, np.ndarray]:
    codes, distinct = pd.factorize(labels)
    remedy = "If it is a quantity, write it as plain numbers and set data.task=regression."
    if len(distinct) > settings.max_classes:
        raise StacklabError(
            f"The target '{name}' has {len(distinct):,} classes, over the limit of {settings.max_classes:,}. "
            f"{remedy} Otherwise raise data.max_classes."
        )
    _refuse_too_little(labels, name)
    if len(distinct) == len(labels):
        raise StacklabError(f"No two rows have the same class of '{name}', such as '{labels[0]}'. {remedy}")
    whole = all(map(_INTEGER.fullmatch, distinct))
    classes, positions = np.unique(np.array(list(distinct)).astype(np.int64 if whole else str), return_inverse=True)
    return classes, positions[codes]


def _refuse_too_little(values: np.ndarray, name: str) -> None:
    if len(values) < FEWEST_ROWS:
        raise StacklabError(
            f"Too few rows: {len(values)} have a value of '{name}', and splitting them needs at least {FEWEST_ROWS}."
        )
    if (values == values[0]).all():
        raise StacklabError(f"The target '{name}' is constant, always {values[0]}, so there is nothing to predict.")
