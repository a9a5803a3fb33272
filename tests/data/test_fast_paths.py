"""Typed and clean input is not parsed cell by cell, and comes out as if it had been."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.data.columns import cells, numbers
from stacklab.data.load import read_new_rows
from stacklab.data.read import delimited
from stacklab.data.schema import Schema
from tests.data.samples import ROWS, assert_holds, cycle, houses, load, save
from tests.data.test_files import SAVED, with_line
from tests.data.test_properties import seeded


def calls_of(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args[0]) or function(*args))
    return calls


@pytest.mark.parametrize(
    "way", ["clean", "semicolons and decimal commas", "all quoted", "byte-order mark", "titles", "a repeated header"]
)
def test_a_clean_file_is_not_split_line_by_line(way, monkeypatch):
    calls = calls_of(monkeypatch, delimited, "table_below")
    assert_holds(load(save(SAVED[way](houses()))), houses())
    assert not calls


def test_typed_numbers_and_dates_never_become_text(monkeypatch):
    table = houses().drop(columns="city").astype({"rooms": "Int8"}).assign(sold=pd.date_range("2024", periods=ROWS))
    calls = calls_of(monkeypatch, cells, "cell_text")
    assert load(save(table.to_parquet())).rows.X.shape == (ROWS, 7)
    assert not calls


def test_parsing_grows_with_the_distinct_cells_and_not_with_the_rows(monkeypatch):
    calls = calls_of(monkeypatch, numbers, "_parse")
    table = pd.DataFrame({"cost": ["$1.5", "$2"] * 2000, "price": np.arange(4000) % 7 * 100})
    assert load(save(table)).rows.X.cost.tolist() == [1.5, 2] * 2000
    assert len(calls) < 200


def test_digits_are_rounded_as_python_rounds_them():
    random = np.random.default_rng(0)
    texts = [
        f"0.{random.integers(10**17)}{random.integers(10**9)}e{power}" for power in random.integers(-320, 38, 3000)
    ]
    texts += ["9007199254740993", "1.00000000000000011102230246251565404236316680908203126", "1700000000.123456"]
    table = pd.DataFrame({"x": texts, "price": random.normal(size=len(texts))})
    assert load(save(table)).rows.X.x.tolist() == list(map(float, texts))


def test_lines_are_counted_across_empty_ones_and_line_breaks_in_cells():
    table = houses().astype({"change": object})
    table.loc[9, "change"] = "ask"
    for content in (with_line(table, 3, ""), table.assign(city=["Two\nlines", *table.city[1:]])):
        with pytest.warns(StacklabWarning, match="'ask' in line 12"):
            load(save(content))


def outcome(file):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            dataset = load(file)
        except StacklabError as error:
            return str(error)
    return dataset.rows.fingerprint, dataset.description, [str(warning.message) for warning in caught]


@seeded
@given(st.lists(st.tuples(st.integers(0, 1100), st.sampled_from([*'",\n\r .e', ' "', '""', "NA", "\n\n"])), max_size=2))
def test_both_readers_agree_on_a_damaged_file(damage):
    content = houses().to_csv(index=False)
    for position, patch in damage:
        content = content[:position] + patch + content[position:]
    quick = outcome(save(content))
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(delimited, "_clean_columns", lambda *_: None)
        assert outcome(save(content)) == quick


def typed_houses():
    sold = pd.date_range("1969-12-20", periods=ROWS, freq="30000017s", tz="Asia/Tokyo")
    return houses().astype({"area": "float32", "rooms": "Int8"}).assign(sold=sold, garden=cycle([True, False, False]))


def test_fingerprints_are_those_of_release_1():
    dataset = load(save(typed_houses().to_parquet()))
    assert (dataset.rows.fingerprint, dataset.table_fingerprint) == (
        "d385c7a4dcee3865b1d1a0895ffa2604",
        "e706123ba018cd5e91b1ce424593a146",
    )


def test_a_frame_of_features_is_read_as_its_parquet_file_is():
    table = typed_houses().assign(blank=None)
    dataset = load(save(table.to_parquet(), "table.parquet"))
    X = table.drop(columns="price")
    schema, features = Schema.of_frame(X)
    assert_frame_equal(features, dataset.rows.X, check_exact=True)
    assert_frame_equal(schema.features_by_position(X), read_new_rows("table.parquet", dataset.schema, [])[0])


@pytest.mark.parametrize("names", [[0, 1, 2], ["a", "a", "b"], [("a", 1), None, 2.5]])
def test_a_frame_needs_no_names_and_its_index_is_no_feature(names):
    X = houses().assign(blank=np.nan).set_index("price")[["blank", "city", "area"]].set_axis(names, axis=1)
    schema, features = Schema.of_frame(X)
    assert_frame_equal(features.set_axis(["city", "area"], axis=1), houses().set_index("price")[["city", "area"]])
    assert_frame_equal(schema.features_by_position(X.tail(3)), features.tail(3))
