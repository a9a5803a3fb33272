"""The target, the columns with roles, the settings, and what the user is told was read."""

import re

import numpy as np
import pytest

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.data.load import load_dataset
from stacklab.data.settings import DataSettings
from tests.data.samples import ROWS, cycle, houses, load, load_with, save


@pytest.mark.parametrize(
    ("cells", "settings", "classes"),
    [
        (["b", "a"], {}, ["a", "b"]),
        (["+", "-", "None"], {}, ["+", "-", "None"]),
        (["10", "2.0", "-1"], {}, [-1, 2, 10]),
        (["TRUE", "FALSE"], {}, ["FALSE", "TRUE"]),
        (["NA", "EU"], {"categorical": ["price"]}, ["EU", "NA"]),
        (["0.5", "1.5"], {"task": "classification"}, ["0.5", "1.5"]),
        (["007", "008"], {"categorical": ["price"]}, ["007", "008"]),
    ],
)
def test_classes_keep_their_labels(cells, settings, classes):
    dataset = load_with({"price": cells}, **settings)
    assert dataset.rows.task.labels.tolist() == classes
    assert (len(dataset.rows), dataset.settings.task) == (ROWS, "classification")


@pytest.mark.parametrize(("cells", "settings"), [([0.5, 1.5], {}), (range(11), {}), ([1, 2], {"task": "regression"})])
def test_other_numbers_are_quantities(cells, settings):
    dataset = load_with({"price": cells}, **settings)
    assert (dataset.rows.y.tolist(), dataset.settings.task) == (cycle(cells), "regression")


def test_the_target_is_transformed():
    assert load(save(houses()), target_transform="log1p").rows.y == pytest.approx(np.log(houses().price + 1))


def test_rows_with_no_target_are_dropped_and_counted_but_keep_their_numbers():
    dataset = load_with({"price": ["1.5", "", "2.5", "NA", "3.5"], "w": range(ROWS)}, weight="w")
    kept = [row for row in range(ROWS) if row % 5 in (0, 2, 4)]
    assert dataset.row_numbers.tolist() == dataset.rows.weight.tolist() == kept
    assert dataset.rows.X.change.tolist() == houses().change[kept].tolist()
    assert dataset.total_rows == ROWS
    assert "18 rows (12 with no target dropped)" in dataset.description


@pytest.mark.parametrize("labels", [["no", "yes"], ["NO", "YES"], ["NO", "OK"]])
def test_na_among_words_is_a_row_with_no_target(labels):
    dataset = load_with({"price": [*labels, "NA"]})
    assert dataset.rows.task.labels.tolist() == labels
    assert "20 rows (10 with no target dropped)" in dataset.description


def test_a_word_among_numbered_classes_is_reported():
    with pytest.warns(StacklabWarning, match=r"'many' in line 4.*Each is read as a class"):
        assert load_with({"price": ["1", "2", "many"]}).rows.task.labels.tolist() == ["1", "2", "many"]


@pytest.mark.parametrize(
    ("columns", "settings", "cause"),
    [
        ({"price": [2.5]}, {}, "is constant, always 2.5"),
        ({"price": ["a"]}, {}, "is constant, always a"),
        ({"price": ["EU", "AS", "NA"]}, {}, "may be a class or a gap. Set 'data.categorical=[price]'"),
        ({"price": ["si", "sí", "no"]}, {}, "may be one class or two"),
        ({}, {"keep": ["area"], "drop": ["area"]}, "data.keep names 'area'"),
        ({"price": [1.5, "inf"]}, {}, "is infinite: 'inf' in line 3"),
        ({"price": [*houses().price[:9], *[""] * ROWS]}, {}, "Too few rows: 9"),
        ({"price": ["sold", *houses().price]}, {}, "text among its numbers: 'sold' in line 2"),
        ({"price": ["a", "b"]}, {"task": "regression"}, "'a' in line 2"),
        ({"price": ["2024-01-01", "2024-01-02"]}, {}, "holds dates"),
        ({"price": [f"house {n}" for n in range(ROWS)]}, {}, "No two rows have the same class"),
        ({"price": "abc"}, {"max_classes": 2}, "raise data.max_classes"),
        ({"price": [-1, 2.5]}, {"target_transform": "log1p"}, "above -1, but 'price' has '-1.0' in line 2"),
        ({"price": "ab"}, {"target_transform": "log1p"}, "is for regression"),
        ({}, {"drop": ["price"]}, "data.drop names 'price', which is the target"),
        ({}, {"drop": ["area", "rooms", "city", "change"]}, "No column is left"),
        ({}, {"categorical": ["room"]}, "data.categorical: table.csv has no column 'room'. Did you mean 'rooms'?"),
        ({"g": ["a", ""]}, {"groups": "g"}, "a group in every row, but 'g' has an empty cell in line 3"),
        ({"g": ["a"]}, {"groups": "g"}, "all rows in one group"),
        ({"t": [1, 2, "soon"]}, {"time": "t"}, "a date or a number in every row, but 't' has 'soon' in line 4"),
        ({"t": [1]}, {"time": "t"}, "gives them no order"),
        ({"w": [1, -1]}, {"weight": "w"}, "zero or more, but 'w' has '-1' in line 3"),
        ({"w": [1, ""]}, {"weight": "w"}, "a finite number in every row"),
        ({"w": [0]}, {"weight": "w"}, "zero in every row"),
        ({}, {"builtin": "boston"}, "Add data=file"),
        ({}, {"encoding": "klingon"}, "'klingon' is not an encoding"),
        ({}, {"separator": "::"}, "'::' cannot separate cells"),
        ({}, {"decimal": ";"}, "';' is not a decimal mark"),
        ({}, {"shet": "1"}, "Did you mean 'data.sheet'?"),
    ],
)
def test_refusals_give_the_reason(columns, settings, cause):
    with pytest.raises(StacklabError, match=re.escape(cause)):
        load_with(columns, **settings)


def test_a_missing_file_target_or_source_is_named():
    save(houses(), "houses.csv")
    with pytest.raises(StacklabError, match=r"Did you mean 'houses\.csv'"):
        load("house.csv")
    with pytest.raises(StacklabError, match=r"data\.target needs a value"):
        load("houses.csv", target=None)
    with pytest.raises(StacklabError, match="No dataset is named"):
        load_dataset(DataSettings(), seed=0)


def test_groups_time_and_weight_follow_the_rows_and_are_not_features():
    rows = load_with({"g": "xyx", "t": [2021, 2020], "w": [0.5, 2]}, groups="g", time="t", weight="w").rows
    assert rows.X.columns.tolist() == ["area", "rooms", "city", "change"]
    assert rows.groups.tolist() == cycle([0, 1, 0])
    assert rows.time.tolist() == cycle([2021, 2020])
    assert rows.weight.tolist() == cycle([0.5, 2])


def test_the_description_says_what_was_read():
    table = houses().assign(sold=cycle(["31.01.2024", "01.02.2024"]), blank="", price=cycle("aab"))
    file = save("Sales\n" + table.to_csv(index=False, sep=";", decimal=","), "sales.csv")
    assert load(file, drop=["rooms"]).description.splitlines() == [
        "sales: 30 rows; 2 numeric, 1 categorical, 1 date columns; 2 gaps",
        "  Task: classification of price into a (20), b (10); inferred, as the target is text (data.task sets it)",
        "  Positive class: b (data.positive sets it)",
        "  Numeric: area, change",
        "  Categorical: city (4)",
        "  Dates: sold (day_first)",
        "  Gaps: area (2)",
        "  Decimal commas: area, change",
        "  Not features: rooms (dropped), blank (empty)",
        "  File: separated by semicolons, header in line 2",
    ]


def test_the_table_fingerprint_follows_the_data_and_not_the_choice_of_features():
    plain = load(save(houses())).table_fingerprint
    assert load(save(houses()), drop=["city"], categorical=["rooms"]).table_fingerprint == plain
    assert load(save(houses().iloc[:, ::-1])).table_fingerprint == plain
    assert load(save(houses()), target_transform="log1p").table_fingerprint != plain
    assert load_with({"change": [99, *houses().change[1:]]}).table_fingerprint != plain
    assert load_with({"x": ["-0.0", "1"]}).table_fingerprint == load_with({"x": ["0", "1"]}).table_fingerprint
