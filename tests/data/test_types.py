"""Every type of pandas, Arrow and Parquet means what it says, to the command and the estimators alike."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

from stacklab import StackClassifier, StackRegressor
from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.data.load import read_new_rows
from stacklab.data.schema import Schema
from tests.data.samples import ROWS, cycle, houses, load, save

QUICK = {"tuning": "none", "cv": 3, "random_state": 0}


def arrow(values, kind):
    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values).cast(kind)))


def in_pandas(values, *kinds):
    return [pd.Series(values, dtype=object).astype(kind) for kind in kinds]


WHOLE, HALVES, WORDS = [1, 200, None], [0.5, -2.25, None], ["a", "é", None]
DATES = [datetime.date(1970, 1, 1), datetime.date(1969, 10, 1), None]
MOMENTS = pd.Series(pd.to_datetime(["1970-01-02 06:00", "1969-12-31 12:00", None]))
SPANS = pd.Series(pd.to_timedelta([90, -86400, None], unit="s"))
TIMES = [datetime.time(0, 1, 30), datetime.time(12), None]
UNITS = ["s", "ms", "us", "ns"]

# Each meaning, with the columns that must give it.
MEANINGS = [
    (
        [1, 200, np.nan],
        in_pandas(WHOLE, object, "Int16", "Int64", "UInt8", "UInt64", float)
        + [arrow(WHOLE, kind) for kind in (pa.uint8(), pa.int32(), pa.uint64(), pa.decimal128(22, 0))],
    ),
    (
        [0.5, -2.25, np.nan],
        in_pandas(HALVES, object, "float16", "float32", "Float32", "Float64", "str")
        + [pd.Series(HALVES, dtype="Sparse[float]"), pd.Series([0.5, -2.25, pd.NA], dtype=object)]
        + [pd.Series([Decimal("0.50"), Decimal("-2.25"), None]), pd.Series([Decimal("0.5"), -2.25, pd.NaT])]
        + [arrow(HALVES, kind) for kind in (pa.float16(), pa.float32(), pa.decimal128(5, 2), pa.decimal256(50, 9))],
    ),
    ([1e-9, 1e30, 1.7e9 + 1e-6], in_pandas([1e-9, 1e30, 1.7e9 + 1e-6], object, float, "double[pyarrow]", "str")),
    (
        [0, -92, np.nan],
        in_pandas(DATES, object, "datetime64[s]")
        + [arrow(DATES, pa.date32()), arrow(DATES, pa.date64()), pd.Series(pd.to_datetime(DATES)).astype("category")]
        + [pd.Series(pd.to_datetime(DATES).to_period(span)) for span in ("D", "M", "Q", "Q-MAR")],
    ),
    (
        [1.25, -0.5, np.nan],
        [MOMENTS.dt.as_unit(unit) for unit in UNITS]
        + [arrow(MOMENTS, pa.timestamp(unit, "Asia/Tokyo")) for unit in UNITS]
        + [MOMENTS.astype(object), MOMENTS.dt.tz_localize("UTC").dt.tz_convert("America/Lima")],
    ),
    (
        [90, -86400, np.nan],
        [SPANS.astype(object), *(SPANS.dt.as_unit(u) for u in UNITS), *(arrow(SPANS, pa.duration(u)) for u in UNITS)],
    ),
    ([90, 43200, np.nan], [pd.Series(TIMES), arrow(TIMES, pa.time32("s")), arrow(TIMES, pa.time64("ns"))]),
    (
        ["a", "é", np.nan],
        in_pandas(WORDS, object, "str", "string[python]", "category")
        + [arrow(WORDS, kind) for kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())]
        + [arrow(WORDS, pa.dictionary(pa.int8(), pa.string()))],
    ),
    (
        ["1", "200", np.nan],
        [pd.Series(WHOLE, dtype=kind).astype("category") for kind in (float, "Int64", "int64[pyarrow]", "str")]
        + [pd.Series(pd.arrays.ArrowExtensionArray(pa.array(WHOLE).dictionary_encode()))],
    ),
    (["True", "False", np.nan], in_pandas([True, False, None], object, "boolean", "bool[pyarrow]", "category")),
    (["(0.5, 1.5]", "(1.5, 2.5]", np.nan], [pd.Series([pd.Interval(0.5, 1.5), pd.Interval(1.5, 2.5), None])]),
]
CASES = [pytest.param(cells, meaning, id=f"{meaning[0]}-{cells.dtype}") for meaning, ways in MEANINGS for cells in ways]


def repeated(cells):
    return cells.iloc[cycle(range(len(cells)))].reset_index(drop=True)


@pytest.mark.parametrize(("cells", "meaning"), CASES)
def test_a_column_of_a_frame_means_what_it_says(cells, meaning):
    schema, features = Schema.of_frame(pd.DataFrame({"x": cells}))
    expected = pd.Series(meaning, name="x", dtype="str" if isinstance(meaning[0], str) else float)
    pd.testing.assert_series_equal(features.x, expected, check_exact=True)
    for row in range(2):
        assert_frame_equal(
            schema.features_by_position(pd.DataFrame({"x": cells[row : row + 1]})), features[row : row + 1]
        )


def can_be_saved(case):
    cells = case.values[0]
    return not isinstance(cells.dtype, pd.SparseDtype) and pd.api.types.infer_dtype(cells) != "mixed"


@pytest.mark.parametrize(("cells", "meaning"), list(filter(can_be_saved, CASES)))
def test_a_column_of_parquet_means_the_same(cells, meaning):
    dataset = load(save(houses()[["price"]].assign(x=repeated(cells)).to_parquet(), "table.parquet"))
    assert_frame_equal(dataset.rows.X.head(3), Schema.of_frame(pd.DataFrame({"x": cells}))[1], check_exact=True)
    assert_frame_equal(read_new_rows("table.parquet", dataset.schema, [])[0], dataset.rows.X)


@pytest.mark.parametrize("cells", [SPANS, pd.Series(TIMES), MOMENTS], ids=["durations", "times", "moments"])
def test_a_csv_file_serves_a_model_that_was_trained_on_types(cells):
    table = houses().assign(x=repeated(cells))
    dataset = load(save(table.to_parquet(), "table.parquet"))
    assert_frame_equal(read_new_rows(save(table), dataset.schema, [])[0], dataset.rows.X)


@pytest.mark.parametrize("cells", [SPANS, pd.Series(TIMES), MOMENTS.dt.to_period("W")])
def test_a_table_with_spans_of_time_keeps_the_fingerprint_of_its_text(cells):
    table = houses().assign(x=repeated(cells))
    as_text = table.assign(x=table.x.map(str, na_action="ignore").astype(object).where(table.x.notna(), None))
    assert load(save(table.to_parquet())).table_fingerprint == load(save(as_text)).table_fingerprint


@pytest.mark.parametrize("kind", [pa.string_view(), pa.binary_view(), pa.binary(16), pa.uuid(), pa.json_()], ids=str)
def test_texts_that_only_arrow_writes_are_categories(kind):
    cells = pa.array(cycle(["a" * 16, "b" * 16, None])).cast(getattr(kind, "storage_type", kind)).cast(kind)
    table = pa.table({"x": cells, "void": pa.nulls(ROWS), "price": houses().price})
    pyarrow.parquet.write_table(table, "table.parquet")
    assert pd.factorize(load("table.parquet").rows.X.x)[0].tolist() == cycle([0, 1, -1])


def test_a_date_that_stands_for_none_is_a_gap_with_a_warning():
    with pytest.warns(StacklabWarning, match="'9999-12-31' in row 2"):
        _, features = Schema.of_frame(pd.DataFrame({"x": [DATES[0], datetime.date.max]}))
    assert_array_equal(features.x, [0, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        pa.array([[1], [2, 3]]),
        pa.array([{"a": 1}, {"a": 2}]),
        pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
    ],
    ids=["list", "struct", "map"],
)
def test_nested_cells_are_refused_unless_they_are_dropped(cells):
    table = pa.Table.from_pandas(houses()).append_column("x", cells.take(cycle([0, 1])))
    pyarrow.parquet.write_table(table, "table.parquet")
    with pytest.raises(StacklabError, match=r"'x' holds several values in a cell: .* in row 1"):
        load("table.parquet")
    with pytest.raises(StacklabError, match="'x' holds several values"):
        StackRegressor(["ridge"], **QUICK).fit(table.to_pandas(types_mapper=pd.ArrowDtype), houses().price)
    assert load("table.parquet", drop=["x"]).rows.X.shape == (ROWS, 4)


def test_a_target_of_numbered_categories_is_classes():
    table = houses().assign(price=pd.Categorical(cycle(range(15))))
    assert load(save(table.to_parquet())).rows.task.labels.tolist() == list(range(15))


@pytest.mark.parametrize(
    ("labels", "kinds"),
    [
        ([False, True], ["boolean", "bool[pyarrow]", "category"]),
        ([3, 2**60 + 1], ["Int64", "UInt64", "int64[pyarrow]", "category"]),
        (["no", "yes"], ["string", "large_string[pyarrow]", "category"]),
    ],
)
def test_labels_come_back_as_the_same_labels(labels, kinds):
    X = np.linspace(-1, 1, 30)[:, None]
    for kind in kinds:
        y = pd.Series([labels[int(x > 0)] for x in X[:, 0]], dtype=kind)
        predicted = StackClassifier(["ridge"], **QUICK).fit(X, y).predict([[-2.0], [2.0]]).tolist()
        assert [(label, type(label)) for label in predicted] == [(label, type(label)) for label in labels]
