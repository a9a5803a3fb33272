"""Reads a target of classes."""

import re

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from stacklab.core.errors import StacklabError, warn
from stacklab.core.task_folders import task_named
from stacklab.data.columns.cells import Texts
from stacklab.data.columns.features import respell
from stacklab.data.columns.reader import NO_VALUE, ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.spelling import doubtful_twins
from stacklab.data.columns.table import Column
from stacklab.data.description import listed
from stacklab.data.settings import DataSettings, list_override
from stacklab.data.target import TargetColumn, refuse_too_little

_TWO_CAPITALS = re.compile("[A-Z]{2}")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def read(reading: Reading, reader: ColumnReader, settings: DataSettings, categorical: bool) -> TargetColumn:
    column = reading.column
    if settings.target_transform:
        raise StacklabError(f"data.target_transform is for regression, but '{column.name}' is read as classes.")
    if reading.strays and not categorical:
        confirmation = list_override("categorical", column.name)
        warn(f"{reading.describe_strays()} Each is read as a class; {confirmation} confirms that.")
    labels, respelled = (reader.labels(column), {}) if categorical else _likeliest_labels(column, reader)
    row_numbers = np.flatnonzero(pd.notna(cells := labels.array()))
    classes, y = _classes(cells[row_numbers], column.name, settings)
    positive = respelled.get(settings.positive or "", settings.positive)
    task = task_named(str(settings.task), classes).with_positive(positive)
    counts = [f"{label} ({count})" for label, count in zip(classes, np.bincount(y), strict=True)]
    summary = f"classification of {column.name} into {listed(counts)}"
    return TargetColumn(column.name, row_numbers, y, task, summary, respelled=respelled)


def _likeliest_labels(column: Column, reader: ColumnReader) -> tuple[Texts, dict[str, str]]:
    """The labels with one spelling for each class. Marks such as R's NA become gaps."""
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
    refuse_too_little(labels, name)
    if len(distinct) == len(labels):
        raise StacklabError(f"No two rows have the same class of '{name}', such as '{labels[0]}'. {remedy}")
    whole = all(map(_INTEGER.fullmatch, distinct))
    classes, positions = np.unique(np.array(list(distinct)).astype(np.int64 if whole else str), return_inverse=True)
    return classes, positions[codes]
