"""Turns an inferred column into a feature, without losing cells that carry meaning."""

from collections import Counter
from dataclasses import replace

import numpy as np

from stacklab.core.errors import StacklabError, warn
from stacklab.data.columns.cells import Texts
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.spelling import doubtful_twins, usual_spellings
from stacklab.data.columns.strays import are_codes, is_word, split_limits
from stacklab.data.settings import list_override

_FEWEST_WORDS = 5
"""A word in fewer cells than this counts as a typing mistake. So few would be too few to learn from anyway."""
_FEWEST_VALUES_BESIDE_LIMITS = 3
_SHARE_OF_SLIPS = 0.05


def as_feature(inferred: Reading, reader: ColumnReader) -> Reading:
    inferred.column.refuse_nested()
    if inferred.column.declared_categorical and inferred.kind != "date":
        return _categories(reader.text(inferred.column))
    reading, signs = _with_limits(inferred, reader)
    if reading.kind == "text":
        return _categories(reading)
    reading.refuse_if_in_doubt()
    reading = reading.without_words_for_gaps()
    if signs or sum(map(is_word, reading.stray_cells)) >= _FEWEST_WORDS:
        reading = reading.with_text(signs)
    if not reading.strays:
        return reading.finite()
    remedy = f"list them in data.gap_marks, or set {list_override('categorical', reading.column.name)}"
    unread = [cell for cell in reading.stray_cells if not is_word(cell)]
    if len(unread) < max(_FEWEST_WORDS, _SHARE_OF_SLIPS * np.count_nonzero(~reading.gaps)):
        warn(f"{reading.describe_strays()} These are read as gaps. Mend them, {remedy}.")
        return reading.finite()
    if reading.kind == "number" and are_codes(unread):
        return _categories(reader.text(reading.column))
    raise StacklabError(
        f"{reading.describe_strays()} Too many would be lost as gaps. Write them as the others are written, {remedy}."
    )


def respell(labels: Texts) -> tuple[Texts, dict[str, str]]:
    """The labels with one spelling for each category, and the spellings that were replaced."""
    counts: Counter[str] = Counter()
    for label, count in zip(labels.distinct, labels.counts.tolist(), strict=True):
        if label and count:
            counts[label] += count
    usual = usual_spellings(counts)
    return Texts([usual.get(label, label) for label in labels.distinct], labels.codes), usual


def _categories(reading: Reading) -> Reading:
    labels, usual = respell(Texts.of_texts(reading.values))
    reading = replace(reading, values=labels.array() if usual else reading.values, respelled=usual, strays=())
    if twins := doubtful_twins(reading.categories):
        name = reading.column.name
        warn(
            f"Column '{name}' has categories that differ only in accents or letter case, such as {twins[0]!r} and "
            f"{twins[1]!r}. They are kept apart; {list_override('categorical', name)} confirms that."
        )
    return reading


def _with_limits(inferred: Reading, reader: ColumnReader) -> tuple[Reading, list[str]]:
    """With 0.3 for <0.3, and the sign of each distinct cell. Bands such as <18, 18-65 and >65 stay categories."""
    if inferred.kind == "date" or (inferred.kind == "number" and not inferred.strays):
        return inferred, []
    column = inferred.column
    numbers, signs = split_limits(column.texts.distinct)
    if not any(signs) or (reading := reader.infer(column.with_texts(numbers))).kind != "number":
        return inferred, []
    is_plain = ~reading.gaps & (np.array(signs) == "")[column.texts.codes]
    if len(np.unique(reading.values[is_plain])) < _FEWEST_VALUES_BESIDE_LIMITS:
        return inferred, []
    return replace(reading, column=column, read_as_written=False), signs
