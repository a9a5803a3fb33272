import re
import shlex

import numpy as np
import pytest

from stacklab.config.compose import compose
from stacklab.config.overrides import expand
from stacklab.core.errors import StacklabWarning
from stacklab.data.traps import warn_about_duplicates
from tests.data.samples import ROWS, assert_holds, houses, load, load_with, save

SCATTERED = np.random.default_rng(1).choice(10_000, ROWS, replace=False)
PRICE = houses().price


@pytest.mark.parametrize(
    ("name", "cells"),
    [("n", range(ROWS)), ("customer_id", SCATTERED), ("PassengerId", SCATTERED), ("who", [f"u{n}" for n in SCATTERED])],
)
def test_a_row_id_is_reported(name, cells):
    with pytest.warns(StacklabWarning, match=f"'{name}' looks like a row id"):
        load_with({name: cells})


def test_a_saved_index_is_reported():
    with pytest.warns(StacklabWarning, match="'Unnamed: 0' looks like a row id or a saved index"):
        load(save(houses().set_index(SCATTERED).to_csv()))


@pytest.mark.parametrize(
    "columns",
    [
        {"copy": PRICE},
        {"copy": (PRICE * -1.1 + 3).round(2)},
        {"copy": np.log(PRICE)},
        {"copy": [0, 1, 1], "price": ["no", "yes", "yes"]},
        {"copy": ["n", "y", "y"], "price": [0, 1, 1]},
    ],
)
def test_a_copy_of_the_target_is_reported(columns):
    with pytest.warns(StacklabWarning, match="'copy' copies the target"):
        load_with(columns)


@pytest.mark.parametrize(
    ("name", "cells"), [("paid", SCATTERED), ("shop_id", [1, 2, 3]), ("estimate", PRICE + SCATTERED / 200), ("k", [1])]
)
def test_an_honest_feature_is_not_reported(name, cells, recwarn):
    assert name in load_with({name: cells}).rows.X
    assert not recwarn.list


@pytest.mark.parametrize(
    "name",
    [
        "id",
        "row id",
        "a,b",
        "it's",
        'say "x"',
        "x[0]",
        "${oc.env:HOME}",
        "$5 %_/\\n",
        "<script>",
        "番号",
        "null",
        "2024",
    ],
)
def test_the_remedy_can_be_pasted_into_a_shell_whatever_the_name(name):
    with pytest.warns(StacklabWarning) as caught:
        load_with({name: range(ROWS)})
    (remedy,) = shlex.split(re.search(r"Add (.*)\.$", str(caught[0].message))[1])
    (overrides,) = expand(
        ["data=file", "data.path=table.csv", "data.target=price", remedy], sweep=False, user_folder=None
    )
    assert_holds(load("table.csv", drop=compose(overrides, None, None).data.drop), houses())


def test_duplicates_are_reported_only_on_both_sides_of_a_split():
    table = houses().iloc[[*range(ROWS), 3, 4]].reset_index(drop=True)
    table.loc[ROWS + 1, "price"] += 1  # Row 3 has a twin, gap included; row 4's has another target.
    rows = load(save(table)).rows
    together = (np.arange(5, ROWS), np.array([3, ROWS]))
    apart = (np.arange(ROWS), np.array([ROWS, ROWS + 1]))
    warn_about_duplicates(rows, [together])
    with pytest.warns(StacklabWarning, match=r"1 of 2 splits: 25\.0% of the test rows"):
        warn_about_duplicates(rows, [together, apart])
