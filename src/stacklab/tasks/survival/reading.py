"""Reads a time of follow-up and its column of events, and settles the horizons."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.task_folders import task_named
from stacklab.data.columns.reader import NO_VALUE, ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.spelling import caseless_form
from stacklab.data.columns.table import Column
from stacklab.data.description import listed
from stacklab.data.settings import DataSettings
from stacklab.data.target import TargetColumn, refuse_too_little
from stacklab.learners.estimators.survival.follow_up import FollowUp
from stacklab.tasks.regression.reading import read_quantities

_EVENT_WORDS = {"1", "true", "t", "yes", "y", "dead", "died", "death", "deceased", "event"}
_CENSORED_WORDS = {"0", "false", "f", "no", "n", "alive", "living", "censored"}
_FEWEST_AT_A_HORIZON = 10


def read(reading: Reading, reader: ColumnReader, settings: DataSettings, categorical: bool) -> TargetColumn:
    name, events = reading.column.name, _event_column(reading, reader, settings)
    timed, time = read_quantities(reading if reading.kind == "number" else reader.numbers(reading.column), settings)
    if (time < 0).any():
        cited = reading.column.cite(int(timed[time.argmin()]))
        raise StacklabError(f"A time of follow-up cannot be negative, but '{name}' has {cited}.")
    labels = pd.Series(reader.labels(events, NO_VALUE).array()).take(timed).map(caseless_form, "ignore")
    row_numbers, time = timed[labels.notna()], time[labels.notna()]
    target = TargetColumn(name, row_numbers, time, task_named(str(settings.task)), "", other_columns=[events.name])
    try:
        is_event, word = _events(labels, events.take(timed), settings.positive)
        refuse_too_little(time, name)
        rows = FollowUp(time, is_event, np.ones(len(time)))
        task = task_named(str(settings.task), _horizons(rows, settings.horizon))
    except StacklabError as error:
        return replace(target, fault=str(error))
    counts = f"{is_event.sum():,} events ({events.name} is {word}) and {(~is_event).sum():,} censored"
    summary = f"risk of the event by {name} {', '.join(task.label_texts or [])}, from {counts}"
    settled = {"horizon": np.asarray(task.labels).tolist()}
    sides = [(time, False), (is_event.astype(int), True)]
    return replace(target, y=rows.signed, task=task, summary=summary, settled=settled, sides=sides)


def _event_column(reading: Reading, reader: ColumnReader, settings: DataSettings) -> Column:
    if settings.event is None:
        raise StacklabError("Survival needs data.event: the column that says whether the event was seen.")
    if settings.target_transform:
        raise StacklabError("data.target_transform is for regression, and this is survival.")
    if reading.kind == "date":
        raise StacklabError(
            f"The target '{reading.column.name}' holds dates. Survival needs the length of each row's follow-up, such "
            "as the days from its start to its end."
        )
    column = reader.table.column(settings.event, "data.event")
    if column.name == reading.column.name:
        raise StacklabError(f"data.event names '{column.name}', which is the target. The target is the time.")
    return column


def _events(labels: pd.Series, column: Column, positive: str | None) -> tuple[np.ndarray, str]:
    """For each row that has a label, whether it is the event; and that label."""
    counts, where = labels.value_counts(), f"data.event: '{column.name}'"
    if len(counts) > 2:
        found = listed([f"{label} ({count:,})" for label, count in counts.items()])
        rarest = column.cite(int((labels == counts.index[-1]).argmax()))
        raise StacklabError(
            f"{where} has {len(counts)} values: {found}. The rarest is {rarest}. "
            "It needs two: one for the event and one for censored. Competing risks are not supported."
        )
    if len(counts) < 2 and labels.isna().any():
        raise StacklabError(
            f"{where} has {column.cite(int(labels.isna().argmax()))}, and no two values to tell events from censored "
            "rows. If an empty cell means censored, write 0 there and 1 for an event."
        )
    word = _event_word(set(counts.index), positive, where)
    if word not in counts:
        raise StacklabError(f"{where} has no events: it is always {counts.index[0]}. There is no risk to learn.")
    return (labels.dropna() == word).to_numpy(), word


def _event_word(values: set[str], positive: str | None, where: str) -> str:
    if positive is not None:
        spellings = (caseless_form(positive), caseless_form(positive).removesuffix(".0"))
        if len(values) == 2 and values.isdisjoint(spellings):
            raise unknown_name(f"event in data.positive, for {where}:", positive, sorted(values))
        return next((word for word in spellings if word in values), positive)
    if values <= _EVENT_WORDS | _CENSORED_WORDS and len(values & _EVENT_WORDS) <= 1 >= len(values & _CENSORED_WORDS):
        return min(values & _EVENT_WORDS, default="")
    raise StacklabError(
        f"{where} holds {' and '.join(sorted(values))}, which does not show which is the event. "
        f"Name it, as in data.positive={max(values)}."
    )


def _horizons(rows: FollowUp, given: list[float] | None) -> np.ndarray:
    """By default the quartiles of the event times, to three digits, as far as enough rows reach them."""
    first_event, last = rows.time[rows.event].min(), np.sort(rows.time)[-_FEWEST_AT_A_HORIZON]
    if given is None:
        quartiles = np.unique([float(f"{each:.3g}") for each in np.quantile(rows.time[rows.event], [0.25, 0.5, 0.75])])
        if not len(usable := quartiles[(quartiles >= first_event) & (quartiles <= last) & (quartiles > 0)]):
            raise StacklabError("Too few rows are followed to the usual horizons. Choose one with data.horizon.")
        return usable
    horizons = np.unique(given)
    if horizons[-1] > last:
        reached = int((rows.time >= horizons[-1]).sum())
        cause = f"only {reached} rows reach it" if reached else f"the longest follow-up is {rows.time.max():g}"
        raise StacklabError(
            f"data.horizon={horizons[-1]:g} is too late: {cause}. At least {_FEWEST_AT_A_HORIZON} rows must be "
            f"followed that long, so choose {last:g} or less, in the unit of the target."
        )
    if horizons[0] < first_event:
        raise StacklabError(
            f"data.horizon={horizons[0]:g} comes before the first event, at {first_event:g}. Give it in the unit of "
            "the target."
        )
    return horizons
