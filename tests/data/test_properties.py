"""Seeded properties of the reader."""

import csv
import datetime
import io
import unicodedata
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.data.columns.dates import parse_dates
from stacklab.data.columns.numbers import parse_numbers
from stacklab.data.load import read_new_rows
from tests.data.samples import assert_holds, houses, load, save

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=HealthCheck)
quietly = {"action": "ignore", "category": StacklabWarning}

AWKWARD = st.sampled_from([*"\"',;|\t\n\r =%$_/\\", "${x}", "<script>", "é", "я", "語", "🙂", "\u2028"])
# The letters at both ends keep a text from being a number, a date or a gap.
texts = st.lists(AWKWARD | st.text("abc19", max_size=2), max_size=4).map(lambda parts: f"x{''.join(parts)}z")
names = texts.map(lambda text: unicodedata.normalize("NFC", " ".join(text.split())))
numbers = st.floats(-1e30, 1e30) | st.integers(-(10**6), 10**6).map(float)


@st.composite
def tables(draw):
    """The target comes with a fraction that shows the decimal mark."""
    target, *features = draw(st.lists(names, min_size=2, max_size=4, unique=True))
    table = {target: np.arange(10) + 0.5}
    for name in features:
        kind = draw(st.sampled_from([numbers, texts]))
        table[name] = [draw(kind), *draw(st.lists(kind | st.just(np.nan), min_size=3, max_size=3)) * 3]
    return pd.DataFrame(table)[draw(st.permutations(list(table)))], target


@seeded
@given(
    sample=tables(),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Report\n\n"]),
)
def test_any_table_comes_back_as_it_was_saved(sample, marks, line_end, encoding, title):
    table, target = sample
    separator, decimal = marks
    written = table.map(lambda cell: cell if isinstance(cell, str) else repr(cell).replace(".", decimal).strip("na"))
    lines = []
    for row in [table.columns, *written.to_numpy()]:
        # With both characters as its line end, the writer quotes every cell that holds either.
        csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\r\n").writerow(row)
        lines.append(line.getvalue().removesuffix("\r\n"))
    file = save((title + line_end.join(lines)).encode(encoding))
    with warnings.catch_warnings(**quietly):
        dataset = load(file, target)
    assert_holds(dataset, table, target)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Line \d+ has a gap in every column")
        pd.testing.assert_frame_equal(read_new_rows(file, dataset.schema, [])[0], dataset.rows.X)


@seeded
@given(cents=st.lists(st.integers(-(10**12), 10**12), min_size=1), marks=st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_digits_keep_their_value(cents, marks):
    cells = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    assert parse_numbers(cells, marks[1])[0].tolist() == [amount / 100 for amount in cents]


@seeded
@given(date=st.dates(datetime.date(1000, 1, 1), datetime.date(2999, 12, 31)), mark=st.sampled_from("/-."))
def test_a_date_is_the_same_in_either_order(date, mark):
    expected = [(date - datetime.date(1970, 1, 1)).days] * 2
    for order, parts in {"day_first": (date.day, date.month), "month_first": (date.month, date.day)}.items():
        assert parse_dates([mark.join(map(str, (*parts, date.year))), date.isoformat()], order).tolist() == expected


@seeded
@given(st.lists(st.tuples(st.integers(0, 1000), st.binary(max_size=3) | AWKWARD.map(str.encode)), max_size=4))
def test_a_damaged_file_gives_usable_rows_or_a_clear_error(damage):
    content = bytearray(houses().to_csv(index=False).encode())
    for position, patch in damage:
        content[position : position + 1] = patch
    with warnings.catch_warnings(**quietly), suppress(StacklabError):
        rows = load(save(bytes(content))).rows
        assert len(rows.X) == len(rows.y) >= 10
        assert np.isfinite(rows.y).all()
        assert set(map(str, rows.X.dtypes)) <= {"float64", "str"}
