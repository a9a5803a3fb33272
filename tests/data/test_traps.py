import re
import shlex

import numpy as np
import pandas as pd
import pytest

from benchmarks.measuring import DATASETS, table_of
from stacklab.config.compose import compose
from stacklab.config.overrides import expand
from stacklab.core.errors import StacklabWarning
from stacklab.data.totals import find_totals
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


def ledger(rows=60):
    random = np.random.default_rng(2)
    columns = {"units": random.integers(1, 90, rows), "area": random.uniform(20, 300, rows).round(1)}
    return pd.DataFrame(
        {"shop": random.choice(list("abc"), rows), **columns, "price": random.lognormal(9, 1, rows).round()}
    )


def with_totals(table, spans, summed):
    """Each span is the place of a total, and the first and the end of the rows that it sums."""
    totals = [table[summed][first:end].sum().rename(place - 0.5) for place, first, end in spans]
    return pd.concat([table, pd.DataFrame(totals)]).sort_index(kind="stable")


@pytest.mark.parametrize("summed", [["units", "area", "price"], ["price"], ["area"]])
@pytest.mark.parametrize(
    ("spans", "lines"),
    [
        ([(60, 0, 60)], "line 62"),
        ([(0, 0, 60)], "line 2"),
        ([(31, 0, 60)], "line 33"),
        ([(20, 0, 20), (45, 20, 45), (60, 45, 60)], "lines 22, 48, 64"),
        ([(0, 0, 20), (20, 20, 45), (45, 45, 60)], "lines 2, 23, 49"),
        ([(20, 0, 20), (60, 20, 60), (60, 0, 60)], "lines 22, 63, 64"),
        ([(0, 0, 60), (20, 0, 20), (60, 20, 60)], "lines 2, 23, 64"),
    ],
)
def test_totals_with_no_label_are_named_and_no_feature_is_blamed(spans, lines, summed):
    with pytest.warns(StacklabWarning, match=f"{lines}: the numbers are the sums") as caught:
        load(save(with_totals(ledger(), spans, summed).fillna({"price": 5})))
    assert len(caught) == 1


def test_a_lone_subtotal_is_named():
    with pytest.warns(StacklabWarning, match="line 32: the numbers are the sums"):
        load(save(with_totals(ledger(), [(30, 22, 30)], ["units", "area", "price"])))


@pytest.mark.parametrize("seed", range(5))
def test_counts_and_heavy_tails_are_no_totals(seed):
    random = np.random.default_rng(seed)
    for rows in (25, 60, 400):
        counts = [random.poisson(0.3, rows), random.geometric(0.2, rows), random.lognormal(2, 1.5, rows).round()]
        assert not len(find_totals([column.astype(float) for column in counts]))


SICK = np.random.default_rng(3).random(200) < 0.3
NOISE = np.random.default_rng(4).normal(size=200)
FLIPPED = SICK ^ (np.arange(200) < 2)


@pytest.mark.parametrize(
    ("cells", "target", "message"),
    [
        (np.where(SICK, np.nan, NOISE), SICK, "Whether column 'x' has a gap"),
        (np.where(FLIPPED, "ward", None), SICK, "Whether column 'x' has a gap"),
        (np.where(SICK, np.nan, 1), np.where(SICK, "c", np.where(NOISE > 0, "a", "b")), "Whether column 'x' has a gap"),
        (FLIPPED, SICK, "'x' alone nearly determines"),
        (10 * SICK + NOISE, SICK, "'x' alone nearly determines"),
        (np.where(SICK, "dead", np.where(NOISE > 0, "home", "work")), SICK, "'x' alone nearly determines"),
        (NOISE + np.roll(NOISE, 1) / 50, NOISE, "'x' alone nearly determines"),
        (1.7e9 + np.linspace(-1, 1, 200), np.linspace(-1, 1, 200) ** 2 * 1e-9, "'x' alone nearly determines"),
    ],
)
def test_a_column_that_nearly_determines_the_target_is_named(cells, target, message):
    with pytest.warns(StacklabWarning, match=message):
        load(save(pd.DataFrame({"x": cells, "other": np.roll(NOISE, 7), "price": target})))


def test_a_strong_feature_or_a_sorted_file_is_not_suspect(recwarn):
    table = pd.DataFrame({"x": 3 * SICK + NOISE, "k": 1, "g": np.where(NOISE > 1, None, "a"), "price": SICK})
    load(save(table.sort_values("price")))
    assert not recwarn.list


@pytest.mark.parametrize("text", ["the parcel came {} days late", "荷物は{}日遅れて届きました"])
def test_free_text_is_called_free_text_and_has_no_limit_of_categories(text):
    dataset = load_with({"note": map(text.format, SCATTERED)}, max_categories=10)
    assert "Free text: note" in dataset.description
    assert dataset.settings.text == dataset.schema.free_text == ["note"]


def test_data_text_overrules_what_is_inferred():
    columns = {
        "note": [f"the parcel came {days} days late" for days in SCATTERED],
        "word": [f"w{n}" for n in SCATTERED],
    }
    with pytest.warns(StacklabWarning, match="'note' looks like a row id"):
        assert load_with(columns, text=["WORD"]).schema.free_text == ["word"]
    assert load_with({"note": columns["note"]}, drop=["note"]).schema.free_text == []


@pytest.mark.parametrize(
    "twin", ["New York.", "Ｎｅｗ Ｙｏｒｋ", "New  York", "new york。", "New Yórk", "New\u200b York"]
)
def test_categories_and_labels_that_are_nearly_the_same_are_reported(twin):
    for column in ("x", "price"):
        with pytest.warns(StacklabWarning, match="differ only in punctuation, spacing or the form of letters"):
            load_with({column: ["New York", twin, "Rye"]})


def test_signs_that_carry_meaning_keep_categories_apart():
    assert load_with({"x": ["A", "A+", "A-", "C#", "C", "は", "ば", ".", ".."]}).rows.X.x.nunique() == 9


@pytest.mark.parametrize("name", [*DATASETS.index, "titanic"])
def test_the_shipped_tables_raise_no_alarm(name, recwarn):
    load(str(table_of(name)), DATASETS.target.get(name, "survived"))
    assert not recwarn.list


@pytest.mark.parametrize(("name", "cells"), [("sold", 40_000 + SCATTERED // 2), ("birth_date", 20_000.5 + SCATTERED)])
def test_serial_dates_are_reported(name, cells):
    with pytest.warns(StacklabWarning, match=f"'{name}' may hold a spreadsheet's serial dates"):
        load_with({name: cells})
