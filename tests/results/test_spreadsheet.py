import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stacklab.storage.spreadsheet import guard, unguard, write_csv


def written(table):
    text = io.StringIO(newline="")
    write_csv(table, text)
    return text.getvalue()


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\r=1", "-1+2"])
def test_a_formula_becomes_text(text):
    assert guard(text) == f"'{text}"


@pytest.mark.parametrize("cell", ["yes", "-1", "+1.5", "-1e-3", "-", "+", "<=50K", "a=b", "'tis", -2.5, None])
def test_numbers_and_plain_labels_stay(cell):
    assert guard(cell) == cell


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.text("=@'\",a \t\r\n", min_size=1))
def test_any_text_comes_back_from_a_cell_or_a_header_and_is_no_formula(text):
    rows = list(csv.reader(io.StringIO(written(pd.DataFrame({text: [text], "n": [-1.5]})), newline="")))
    assert [[unguard(cell) for cell in row] for row in rows] == [[text, "n"], [text, "-1.5"]]
    assert not any(cell.lstrip().startswith(("=", "@")) for row in rows for cell in row)


def test_categories_mixed_columns_gaps_and_empty_tables():
    table = pd.DataFrame({"a": pd.Categorical(["=x", None]), "b": ["@y", -3], "c": [np.nan, -1.0]})
    assert written(table) == "a,b,c\n'=x,'@y,\n,-3,-1.0\n"
    assert written(table[:0]) == "a,b,c\n"
