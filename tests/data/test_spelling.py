"""One category that was typed in several ways is one. Codes that only look alike are several."""

import pandas as pd
import pytest

from stacklab.core.errors import StacklabWarning
from tests.data.samples import cycle, load_with


def labels(dataset):
    return dataset.rows.task.values(dataset.rows.y).tolist()


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        *(
            (["New York", twin, "New York", "Rye"], ["New York", "New York", "New York", "Rye"])
            for twin in ["New York.", "Ｎｅｗ Ｙｏｒｋ", "New  York", "new york。", "NEW YORK", "New\u200b York"]
        ),
        (["yes", "Yes", "no", "NO", "no", "yEs"], ["yes", "yes", "no", "no", "no", "yes"]),
        (["Yes", "Yes", "yes", "no", "no", "no"], ["yes", "yes", "yes", "no", "no", "no"]),
        (["M", "F", "m", "F", "M", "f"], ["M", "F", "M", "F", "M", "F"]),
        (["Köln", "KÖLN", "Köln", "Москва", "москва"], ["Köln", "Köln", "Köln", "Москва", "Москва"]),
        (["Type 1", "type 1", "Type 2"], ["Type 1", "Type 1", "Type 2"]),
        (["AA", "Aa", "aa", "Aa.", "Aa"], ["AA", "Aa", "aa", "Aa", "Aa"]),
    ],
)
def test_spellings_of_one_category_are_joined_in_features_and_targets(typed, clean):
    dataset = load_with({"x": typed})
    assert dataset.rows.X.x.tolist() == cycle(clean)
    assert "Spellings joined: x (" in dataset.description
    assert dataset.schema.features(pd.read_csv("table.csv")).x.tolist() == cycle(clean)
    assert labels(load_with({"price": typed})) == cycle(clean)


@pytest.mark.parametrize(
    "cells",
    [
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb", "Aabb"],
        ["A/A", "A/a", "a/a"],
        ["A", "A+", "A-", "C#", "C", "は", "ば", ".", ".."],
    ],
)
def test_codes_and_signs_keep_categories_apart(cells):
    assert load_with({"x": cells}).rows.X.x.tolist() == labels(load_with({"price": cells})) == cycle(cells)


@pytest.mark.parametrize("cells", [["Pena", "Peña"], ["a", "A", "b"], ["mV", "MV"], ["abc7X", "AbC7x"]])
def test_doubtful_twins_stay_apart_for_the_user_to_judge(cells):
    with pytest.warns(StacklabWarning, match=r"kept apart; 'data\.categorical=\[x\]' confirms"):
        assert load_with({"x": cells}).rows.X.x.tolist() == cycle(cells)


def test_data_categorical_keeps_every_spelling():
    cells = ["Polish", "polish", "wax"]
    assert load_with({"x": cells}, categorical=["x"]).rows.X.x.tolist() == cycle(cells)
    assert labels(load_with({"price": cells}, categorical=["price"])) == cycle(cells)


def test_the_positive_class_may_be_named_in_any_of_its_spellings():
    assert load_with({"price": ["ill", "ill.", "ill", "well"]}, positive="ill.").rows.task.positive_label == "ill"


def test_a_new_genotype_is_not_taken_for_a_known_one():
    dataset = load_with({"x": ["AA", "Aa"]})
    new = dataset.schema.features(pd.read_csv("table.csv").assign(x=cycle(["aa", "Aa.", "AA"])))
    assert new.x.tolist() == cycle(["aa", "Aa", "AA"])


def test_a_group_that_is_typed_in_two_ways_is_one():
    assert load_with({"who": ["p01", "P01", "p02"]}, groups="who").rows.groups.tolist() == cycle([0, 0, 1])
