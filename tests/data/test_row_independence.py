"""What training decided about a column holds for new rows, whatever rows come with them."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from stacklab import StackClassifier, StackRegressor
from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.core.paths import CONF
from stacklab.data.load import read_new_rows
from stacklab.data.schema import Schema
from stacklab.data.settings import DataSettings
from tests.commands import call
from tests.data.samples import cycle, houses, load, save

COMMAS, POINTS, GROUPED = ["0,5", "3,25"], ["0.5", "3.25"], ["1,234.5", "3.25"]
DAY_FIRST, PERCENT, TRUTH = ["13/02/1970", "01/03/1970"], ["15%", "40%"], ["TRUE", "FALSE"]


def trained_on(cells, **settings):
    schema = load(save(houses()[["price"]].assign(x=cycle(cells))), **settings).schema
    return Schema.from_json(schema.to_json())


def from_file(schema, cells, separator=",", **options):
    file = save(pd.DataFrame({"x": cells, "id": "a"}).to_csv(index=False, sep=separator), "new.csv")
    return read_new_rows(file, schema, [], DataSettings(**options))[0].x.tolist()


def from_frame(schema, cells):
    return schema.features(pd.DataFrame({"x": cells})).x.tolist()


@pytest.mark.parametrize("read", [from_file, from_frame])
@pytest.mark.parametrize(
    ("training", "cells", "values"),
    [
        (COMMAS, ["2,125", "3,5", "7"], [2.125, 3.5, 7]),
        (["1.234,5", "7"], ["1.234", "2,125"], [1234, 2.125]),
        (GROUPED, ["2,125", "1.234"], [2125, 1.234]),
        (POINTS, ["1,234"], [1234]),
        (POINTS, ["1,5", "2,25"], [1.5, 2.25]),
        (DAY_FIRST, ["01/02/1970", "14/01/1970", "1970-01-03"], [31, 13, 2]),
        (["02/13/1970", "03/01/1970"], ["02/01/1970"], [31]),
        (PERCENT, ["15%", "0.12", "0.3", "250%"], [0.15, 0.12, 0.3, 2.5]),
        (["$5", "$6"], ["$7", "800"], [7, 800]),
        (["0.1", "0.4"], ["15%", "0.2", "0.3"], [0.15, 0.2, 0.3]),
        (TRUTH, ["1", "0", "1.0", "true", "No"], ["True", "False", "True", "True", "False"]),
        (TRUTH, [1, 0], ["True", "False"]),
        (["yes", "no"], [True, False], ["yes", "no"]),
        (["1", "0"], [True, False], [1, 0]),
        (["Oslo", "Rye"], ["Oslo.", "Ｒｙｅ"], ["Oslo", "Rye"]),
    ],
)
def test_a_cell_is_read_alike_alone_and_in_a_batch(read, training, cells, values):
    schema = trained_on(training)
    assert read(schema, cells) == values
    assert [read(schema, [cell])[0] for cell in cells] == values


@pytest.mark.parametrize(("read", "place"), [(from_file, "line 3"), (from_frame, "row 2")])
@pytest.mark.parametrize(
    ("training", "cells"),
    [
        (DAY_FIRST, ["01/02/1970", "12/25/2024"]),
        (DAY_FIRST, ["01/02/1970", "31/02/2024"]),
        (PERCENT, ["15%", "15"]),
        (["15", "40"], ["15", "15%"]),
        (["15", "40"], ["15", "15 kg"]),
        (COMMAS, ["2,5", "3.5"]),
    ],
)
def test_one_contrary_cell_among_many_is_cited_and_never_predicted_from(read, place, training, cells):
    with pytest.raises(StacklabError, match=f"'{cells[1]}' in {place}"):
        read(trained_on(training), cells + cells[:1] * 20)


@pytest.mark.parametrize(
    ("training", "cells", "cause"),
    [
        (PERCENT, [15], "held percentages in training, but has '15' in line 2"),
        (PERCENT, [0.5, 15, 20], "'15.0' in line 3 and 1 more"),
        (DAY_FIRST, ["12/25/2024"], "had day_first dates in training.*line 2.*data.date_order"),
        (DAY_FIRST, ["01/02/2024", "12/25/2024", "12/26/2024"], "line 3 and 1 more"),
        (COMMAS, ["1.234"], "'1.234' in line 2 is in doubt"),
        (COMMAS, ["2,125", "3.5"], "'2,125' in line 2 is in doubt"),
        (["0.1%", "0.9%"], ["0.5"], "held percentages in training, but has '0.5' in line 2"),
        (["02/13/1970", "03/01/1970"], ["01.02.1970"], "had month_first dates in training, but has '01.02.1970'"),
        (["1970-02-13", "1970-03-01"], ["01/02/1970"], "no date shows whether the month or the day comes first"),
        (["$5", "$6"], ["5%"], "is in %, but was trained in \\$: '5%' in line 2"),
    ],
)
def test_a_table_that_is_written_in_another_way_is_refused(training, cells, cause):
    with pytest.raises(StacklabError, match=cause):
        from_file(trained_on(training), cells)


@pytest.mark.parametrize(
    ("training", "cells", "message"),
    [
        (TRUTH, ["TRUE", "maybe"], "true or false in training, but has 'maybe' in line 3"),
        (["Oslo", "Rye"], ["Looe"], "No category in column 'x'"),
        (["Oslo", "Rye"], ["", ""], "'x' is empty in every row"),
        (POINTS, [""], "'x' is empty in every row"),
        (DAY_FIRST, ["NA"], "'x' is empty in every row"),
    ],
)
def test_what_is_in_doubt_gets_a_warning(training, cells, message):
    schema = trained_on(training)
    with pytest.warns(StacklabWarning, match=message):
        from_file(schema, cells)


def test_a_file_with_the_other_decimal_mark_is_followed_unless_training_speaks_against_it():
    assert from_file(trained_on(POINTS), ["6,575", "3,5"], ";") == [6.575, 3.5]
    with pytest.raises(StacklabError, match=r"'1\.234' in line 2 is in doubt"):
        from_file(trained_on(POINTS), ["1.234", "3,5"], ";")


def test_the_keys_overrule_training():
    assert from_file(trained_on(POINTS), ["1.234", "3,5"], ";", decimal=",") == [1234, 3.5]
    assert from_file(trained_on(DAY_FIRST), ["01/02/1970", "01/25/1970"], date_order="month_first") == [1, 24]


def test_an_order_that_training_was_given_holds_too():
    assert from_file(trained_on(["01/02/1970", "03/01/1970"], date_order="day_first"), ["01/02/1970"]) == [31]


def test_codes_are_matched_whatever_the_other_rows_hold():
    assert from_file(trained_on(["2,125", "0,5"], categorical=["x"]), ["2,125"]) == ["2.125"]
    for cells in (pd.Categorical([1, 2]), pd.arrays.IntervalArray.from_breaks([0, 1, 2])):
        schema, features = Schema.of_frame(pd.DataFrame({"x": cells}))
        assert from_frame(schema, [*cells, None])[:2] == features.x.tolist()


def test_a_schema_of_release_1_means_the_same():
    stored = {"inputs": {"x": "number"}, "target": "y", "target_transform": None, "categories": {}, "units": {"x": "%"}}
    schema = Schema.from_json(json.dumps(stored | {"date_orders": {}, "with_hour": [], "gap_marks": []}))
    assert from_file(schema, ["12%", "0.12"]) == [0.12, 0.12]
    with pytest.warns(StacklabWarning, match="'15' in line 2 has no unit"):
        assert from_file(schema, ["15"]) == [15]


@pytest.mark.filterwarnings("ignore::UserWarning:mlflow")
def test_the_pyfunc_model_holds_to_training_too():
    import mlflow.pyfunc

    random = np.random.default_rng(0)
    dose, share = random.uniform(1, 9, 60).round(2), random.integers(5, 40, 60)
    table = pd.DataFrame({"dose": dose, "share": [f"{n}%" for n in share], "y": 10 * dose + share})
    save(table.to_csv(index=False, sep=";", decimal=","))
    call("data.path=table.csv", "data.target=y", "learners=[linear]", "tuning=none", "splits.n=2", "n_jobs=1")
    call("fit", "latest")
    (saved,) = Path().rglob("MLmodel")
    model = mlflow.pyfunc.load_model(str(saved.parent))
    for share in ("15%", 0.15):
        assert_allclose(model.predict(pd.DataFrame({"dose": ["2,125"], "share": [share]})).prediction, 36.25)
    with pytest.raises(StacklabError, match="held percentages in training, but has '15' in row 1"):
        model.predict(pd.DataFrame({"dose": [2.125], "share": [15]}))


def shops():
    random, rows = np.random.default_rng(0), 60
    X = pd.DataFrame(
        {
            "size": random.integers(0, 400, rows) / 4,
            "staff": random.integers(1, 9, rows).astype(float),
            "chain": pd.Categorical(random.integers(1, 4, rows)),
            "town": random.choice(["Rye", "Looe", "NA"], rows),
            "open": random.random(rows) > 0.5,
            "built": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 999, rows), unit="D"),
        }
    )
    y = X["size"] / 30 + X.staff / 3 + (X.chain == 2) + X.open + random.normal(0, 0.3, rows)
    return X.mask((np.arange(rows) % 11 == 3)[:, None] & X.columns.isin(["staff", "chain", "town"])), y


EQUIVALENT = [
    {"size": "float32", "staff": "Int8", "town": "category", "open": "boolean", "built": "datetime64[ns]"},
    {"size": "float[pyarrow]", "staff": "uint8[pyarrow]", "town": "large_string[pyarrow]", "built": "date32[pyarrow]"},
    dict.fromkeys(["size", "staff", "town", "open", "built"], object),
]


ONE_FIT = {"tuning": "none", "cv": "holdout", "test_predictions": "fold_average", "random_state": 0}


def stacks():
    for file in sorted((CONF / "learner").glob("*.yaml")):
        keys = yaml.safe_load(file.read_text("utf-8"))
        for stack, task in ((StackRegressor, "regression"), (StackClassifier, "classification")):
            if task in keys or "base" in keys:
                yield pytest.param(stack([file.stem], **ONE_FIT), id=f"{file.stem}-{task}")


@pytest.mark.parametrize("stack", list(stacks()))
def test_predictions_depend_neither_on_types_nor_on_the_batch(stack):
    X, y = shops()
    y = y > y.median() if isinstance(stack, StackClassifier) else y
    expected = stack.fit(X, y).predict_members(X)
    with warnings.catch_warnings(action="ignore", category=StacklabWarning):  # Of columns that a batch leaves empty.
        for batch in ([0], [3], [14, 3], np.random.default_rng(1).permutation(60)[:20]):
            # Built afresh from its cells, a batch has the types and categories that those alone suggest.
            alone = pd.DataFrame(X.iloc[batch].to_dict("list"))
            assert_allclose(stack.predict_members(alone), expected.iloc[batch], rtol=1e-5, atol=1e-6)
    for kinds in EQUIVALENT:
        assert_array_equal(stack.predict_members(X.astype(kinds)), expected)
    assert_array_equal(stack.fit(X.astype(EQUIVALENT[1]), y).predict_members(X), expected)
