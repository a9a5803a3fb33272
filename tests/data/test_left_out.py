"""Row ids, copies of the target and totals are left out. What only resembles them stays."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.special import boxcox

from benchmarks.measuring import DATASETS, table_of
from stacklab.config.compose import compose
from stacklab.config.overrides import expand
from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.data.checks.totals import find_totals
from tests.data.samples import ROWS, assert_holds, houses, load, load_with, save

SCATTERED = np.random.default_rng(1).choice(10_000, ROWS, replace=False)
PRICE = houses().price
quietly = pytest.mark.filterwarnings("ignore::stacklab.StacklabWarning")


def sales(rows, seed=0):
    """Sorted by the target."""
    random = np.random.default_rng(seed)
    area = random.integers(20, 200, rows).astype(float)
    table = pd.DataFrame({"area": area, "price": (area * random.lognormal(6, 0.5, rows)).round(2)})
    return table.sort_values("price", ignore_index=True)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *((name, range(ROWS)) for name in ("n", "index", "Sr. No.", "#", "row_number", "Obs")),
        *((name, SCATTERED) for name in ("customer_id", "PassengerId", "ID", "id_number")),
        ("invoice no", SCATTERED + 50_000),
        ("who", [f"u{n}" for n in SCATTERED]),
    ],
)
def test_a_row_id_is_left_out_unless_it_is_kept(name, cells):
    dataset = load_with({name: cells})
    assert_holds(dataset, houses())
    assert f"Columns left out: '{name}' (a row id); data.keep" in dataset.description
    assert name in load("table.csv", keep=[name]).rows.X


@pytest.mark.parametrize("index", [SCATTERED, [*range(20), *range(10)], [f"r{n}" for n in SCATTERED]])
def test_a_saved_index_is_left_out(index):
    assert_holds(load(save(houses().set_axis(index).to_csv())), houses())


@pytest.mark.parametrize("ascending", [True, False])
@pytest.mark.parametrize(
    "target", [lambda y: y, lambda y: (y / 9000).round() + 0.5, lambda y: np.where(y > 30_000, "high", "low")]
)
def test_a_counter_of_any_name_is_left_out_of_a_file_that_is_sorted_by_its_target(target, ascending):
    table = sales(200).sort_values("price", ascending=ascending, ignore_index=True)
    table["price"] = target(table.price)
    assert_holds(load(save(table.assign(lfd=range(1, 201)))), table)


@quietly
@pytest.mark.parametrize("name", ["visits", "week", "dose"])
@pytest.mark.parametrize("noise", [0.1, 0.5, 3, 300])
@pytest.mark.parametrize("count", [np.arange(200), np.repeat(range(25), 8), np.cumsum(np.arange(200) % 7 + 1)])
def test_a_count_that_rises_with_the_row_stays_however_well_it_predicts(name, count, noise):
    price = 3 * count + np.random.default_rng(0).normal(0, noise, 200)
    assert name in load(save(pd.DataFrame({name: count, "price": price}))).rows.X


@quietly
def test_running_totals_stay():
    cases, deaths = np.random.default_rng(0).poisson([[90], [30]], (2, 300)).cumsum(axis=1)
    table = pd.DataFrame({"day": range(300), "cases": cases, "price": deaths})
    assert list(load(save(table)).rows.X) == ["day", "cases"]


@quietly
def test_a_measurement_that_a_patient_repeats_with_the_target_stays():
    visits = sales(40).loc[np.repeat(range(40), 5)].assign(area=np.repeat(NOISE[:40], 5), pulse=NOISE)
    assert list(load(save(visits)).rows.X) == ["area", "pulse"]


def test_a_counter_that_the_target_only_follows_is_the_users_to_judge():
    table = sales(200).assign(price=lambda table: table.price + 9000 * NOISE, place=range(200))
    with pytest.warns(StacklabWarning, match="'place' counts the rows, and the target follows it"):
        assert "place" in load(save(table)).rows.X
    assert "place" in load("table.csv", keep=["place"]).rows.X


COPIES = {
    "itself": lambda y: y,
    "another currency": lambda y: (y * -1.1 + 3).round(2),
    "thousands": lambda y: (y / 1000).round(),
    "logarithm": np.log,
    "logarithm to two decimals": lambda y: np.log(y).round(2),
    "log10 with gaps": lambda y: np.log10(y).round(4).mask(y.index % 9 == 0),
    "root": lambda y: np.sqrt(y).round(1),
    "square": np.square,
    "Box-Cox": lambda y: boxcox(y, 0.23),
    "rank": lambda y: y.rank(),
}


@pytest.mark.parametrize("rows", [60, 500, 12_000])
@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_the_target_is_left_out(copy, rows):
    table = sales(rows).sample(frac=1, random_state=0, ignore_index=True).drop_duplicates("price", ignore_index=True)
    dataset = load(save(table.assign(other=COPIES[copy](table.price))))
    assert list(dataset.rows.X) == ["area"]
    assert "Columns left out: 'other'" in dataset.description


@quietly
def test_the_original_of_a_logged_and_rounded_target_is_left_out():
    table = sales(300).assign(other=lambda table: table.price, price=lambda table: np.log(table.price).round(2))
    assert list(load(save(table)).rows.X) == ["area"]


@pytest.mark.parametrize(
    "columns", [{"copy": [0, 1, 1], "price": ["no", "yes", "yes"]}, {"copy": ["n", "y", "y"], "price": [0, 1, 1]}]
)
def test_the_classes_under_other_labels_are_left_out_unless_they_are_kept(columns):
    assert "'copy' (a copy of the target)" in load_with(columns).description
    assert "copy" not in load("table.csv").rows.X
    assert "copy" in load("table.csv", keep=["copy"]).rows.X


@pytest.mark.parametrize(
    ("name", "cells"), [("paid", SCATTERED), ("shop_id", [1, 2, 3]), ("estimate", PRICE + SCATTERED / 200), ("k", [1])]
)
def test_an_honest_feature_stays(name, cells):
    assert name in load_with({name: cells}).rows.X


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
    with pytest.raises(StacklabError, match="No column is left") as caught:
        load(save(pd.DataFrame({name: 2 * PRICE, "price": PRICE})))
    (remedy,) = shlex.split(re.search(r"feature, add (.*)\.$", str(caught.value))[1])
    (overrides,) = expand(
        ["data=file", "data.path=table.csv", "data.target=price", remedy], sweep=False, user_folder=None
    )
    assert list(load("table.csv", keep=compose(overrides, None, None).data.keep).rows.X) == [name]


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
def test_totals_with_no_label_are_left_out(spans, lines, summed):
    dataset = load(save(with_totals(ledger(), spans, summed).fillna({"price": 5})))
    assert_holds(dataset, ledger().astype({"units": float}))
    assert sorted(re.findall(r"line (\d+) \(a total", dataset.description), key=int) == re.findall(r"\d+", lines)


def test_a_lone_subtotal_is_left_out():
    dataset = load(save(with_totals(ledger(), [(30, 22, 30)], ["units", "area", "price"])))
    assert_holds(dataset, ledger().astype({"units": float}))


@pytest.mark.parametrize("summaries", [["mean"], ["sum", "mean"], ["mean", "sum"]])
@pytest.mark.parametrize("decimals", [1, 15])
def test_closing_averages_with_no_label_are_left_out(summaries, decimals):
    closing = ledger()[["units", "area", "price"]].agg(summaries).round(decimals)
    assert_holds(load(save(pd.concat([ledger(), closing]))), ledger().astype({"units": float}))


def test_a_total_is_no_class():
    table = ledger().assign(price=lambda table: (table.price > 8000).astype(int))
    dataset = load(save(with_totals(table, [(60, 0, 60)], ["units", "area", "price"])))
    assert dataset.rows.task.labels.tolist() == [0, 1]


@quietly
def test_a_real_row_that_equals_the_sum_or_the_mean_of_the_others_stays():
    table = ledger()
    table.loc[30, "units"] = table.units.drop(30).sum()
    assert len(load(save(table)).rows) == 60
    ratings = pd.DataFrame({"a": [1, 2, 3, 4, 5] * 8 + [3], "b": [5, 3, 1, 2, 4] * 8 + [3], "price": [2, 4] * 20 + [3]})
    assert len(load(save(ratings)).rows) == 41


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
        assert "x" in load(save(pd.DataFrame({"x": cells, "other": np.roll(NOISE, 7), "price": target}))).rows.X


def test_a_strong_feature_or_a_sorted_file_is_not_suspect(recwarn):
    table = pd.DataFrame({"x": 3 * SICK + NOISE, "k": 1, "g": np.where(NOISE > 1, None, "a"), "price": SICK})
    load(save(table.sort_values("price")))
    assert not recwarn.list


@pytest.mark.parametrize("text", ["the parcel came {} days late", "荷物は{}日遅れて届きました", "พัสดุมาถึงช้าไป{}วัน"])
def test_free_text_is_called_free_text_and_has_no_limit_of_categories(text):
    dataset = load_with({"note": map(text.format, SCATTERED)}, max_categories=10)
    assert "Free text: note" in dataset.description
    assert dataset.settings.text == dataset.schema.free_text == ["note"]


def test_data_text_overrules_what_is_inferred():
    columns = {
        "note": [f"the parcel came {days} days late" for days in SCATTERED],
        "word": [f"w{n}" for n in SCATTERED],
    }
    assert load_with(columns, text=["WORD"]).schema.free_text == ["word"]
    assert load_with({"note": columns["note"]}, drop=["note"]).schema.free_text == []


@pytest.mark.parametrize("name", [*DATASETS.index, "titanic"])
def test_the_shipped_tables_raise_no_alarm(name, recwarn):
    dataset = load(str(table_of(name)), DATASETS.target.get(name, "survived"))
    assert "left out" not in dataset.description
    assert not recwarn.list


@pytest.mark.parametrize(("name", "cells"), [("sold", 40_000 + SCATTERED // 2), ("birth_date", 20_000.5 + SCATTERED)])
def test_serial_dates_are_reported(name, cells):
    with pytest.warns(StacklabWarning, match=f"'{name}' may hold a spreadsheet's serial dates"):
        load_with({name: cells})
