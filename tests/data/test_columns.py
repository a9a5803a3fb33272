"""What the cells of a feature are taken to mean."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from stacklab.core.errors import StacklabError, StacklabWarning
from tests.data.samples import ROWS, assert_holds, cycle, houses, load, load_with, save


def days(*dates):
    return [(datetime.date.fromisoformat(date) - datetime.date(1970, 1, 1)).days for date in dates]


def semicolons(cells):
    return save(
        pd.DataFrame({"x": cycle(cells), "price": cycle(["low", "low", "low", "high"])}).to_csv(sep=";", index=False)
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567]),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234]),
        (["1 234,5", "1\xa0000"], [1234.5, 1000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["1e-3", "+2", ".5", "5."], [0.001, 2, 0.5, 5]),
        (["(12.5)", "3-", "−4", "１２"], [-12.5, -3, -4, 12]),
        (["$1,200.50", "-$3", "7"], [1200.5, -3, 7]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["12.3%", "100 %", "0"], [0.123, 1, 0]),
        (["1", "n/a", "NULL", "#DIV/0!", "nan", "."], [1, *[np.nan] * 5]),
        ([f"{number}.5 kg" for number in range(ROWS)], np.arange(ROWS) + 0.5),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    assert_array_equal(load_with({"x": cells}).rows.X.x, cycle(values))


@pytest.mark.parametrize("cells", [["4G", "5G"], ["1st", "2nd"], ["NA", "DE", "None", "-"], ["1.2.10", "1.3.11"]])
def test_categories_that_resemble_numbers_gaps_or_dates_stay_as_they_are(cells):
    assert load_with({"x": cells}).rows.X.x.tolist() == cycle(cells)


def test_a_late_fraction_among_whole_numbers_is_not_rounded():
    values = [1, 2] * 2000 + [1.5]
    table = pd.DataFrame({"x": pd.Series(values, dtype=object), "price": np.sin(np.arange(len(values)))})
    assert load(save(table)).rows.X.x.tolist() == values


def test_a_doubtful_decimal_mark_is_refused_until_the_key_settles_it():
    file = semicolons(["1.234", "56"])
    with pytest.raises(StacklabError, match=r"'1\.234' in line 2.*data\.decimal=point or data\.decimal=comma"):
        load(file)
    assert load(file, decimal="point").rows.X.x[0] == 1.234
    assert load(file, decimal="comma").rows.X.x[0] == 1234


def test_between_commas_a_doubtful_comma_is_for_thousands_and_the_run_says_so():
    dataset = load(save(pd.DataFrame({"x": cycle(["1,234", "56", "7"]), "price": cycle("ab")})))
    assert dataset.rows.X.x[0] == 1234
    assert "Commas for thousands: x" in dataset.description


def test_other_columns_settle_a_doubtful_decimal_mark():
    assert (
        load(save(houses().assign(x=cycle(["1.234", "56"])).to_csv(sep=";", decimal=",", index=False))).rows.X.x[0]
        == 1234
    )
    assert load(save(houses().assign(x=cycle(["1.234", "56"])).to_csv(sep=";", index=False))).rows.X.x[0] == 1.234


@pytest.mark.parametrize("column", ["change", "rooms"])
def test_stray_text_is_reported_with_its_line_and_the_column_stays_numeric(column):
    table = houses().astype({column: object})
    table.loc[4, column] = "ask Bob"
    file = save("A title\n\n" + table.to_csv(index=False))
    with pytest.warns(StacklabWarning, match=f"'{column}' has text among its numbers: 'ask Bob' in line 8"):
        dataset = load(file)
    expected = houses()[column].mask(table.index == 4)
    assert_array_equal(dataset.rows.X[column], expected)
    assert_array_equal(load(file, gap_marks=["ask bob"]).rows.X[column], expected)


@pytest.mark.parametrize("share", [0.05, 0.7])
def test_a_common_word_among_numbers_is_a_category_beside_them(share):
    words = int(200 * share)
    numbers = [*np.arange(200 - words) / 7, *[np.nan] * words]
    table = pd.DataFrame({"x": numbers, "price": np.sin(np.arange(200))})
    dataset = load(save(table.astype({"x": object}).fillna({"x": pd.Series(["free", "Free"] * 100)})))
    assert_array_equal(dataset.rows.X.x, numbers)
    assert dataset.rows.X["x.text"].fillna("").tolist() == [""] * (200 - words) + ["free"] * words
    assert dataset.schema.features_by_column == {"x": ["x", "x.text"]}
    new = dataset.schema.features(pd.DataFrame({"x": ["FREE"]}))
    assert (new.x.isna()[0], new["x.text"][0]) == (True, "free")


def test_a_word_for_a_gap_is_only_a_gap():
    table = houses().astype({"area": object})
    assert_holds(load(save(table.fillna({"area": "Unknown"}))), houses())


@pytest.mark.parametrize(
    ("limit", "value", "sign"), [("<0.3", 0.3, "<"), ("< 0.3", 0.3, "<"), ("≤0.3", 0.3, "<"), (">=90", 90, ">")]
)
@pytest.mark.parametrize("count", [1, 20])
def test_a_value_beyond_a_limit_is_the_limit_with_a_mark(limit, value, sign, count):
    plain = (np.arange(ROWS - count) + 0.5).tolist()
    dataset = load_with({"x": [*plain, *[limit] * count]})
    assert dataset.rows.X.x.tolist() == [*plain, *[value] * count]
    assert dataset.rows.X["x.text"].fillna("").tolist() == [""] * len(plain) + [sign] * count
    assert "x" not in dataset.schema.plain_numbers
    pd.testing.assert_frame_equal(dataset.schema.features(pd.read_csv("table.csv")), dataset.rows.X)


def test_a_limit_that_training_never_met_is_its_value():
    assert load(save(houses())).schema.features(houses().assign(change="<0.3")).change[0] == 0.3


@pytest.mark.parametrize("cells", [["<18", "18-65", ">65"], ["<=50K", ">50K"], ["<5", "5", ">5"], ["1", "2", "3+"]])
def test_bands_stay_categories(cells):
    assert load_with({"x": cells}).rows.X.x.tolist() == cycle(cells)


@pytest.mark.parametrize("written", ["${}", "{} €", "{} kg", "{} KG"])
@pytest.mark.parametrize("bare", [0.1, 0.5, 0.9])
def test_bare_amounts_among_those_with_a_unit_are_amounts(written, bare):
    random = np.random.default_rng(0)
    amounts = np.where(random.random(200) < 0.3, 0, random.integers(100, 9000, 200) / 100)
    cells = [f"{each:g}" if not each or random.random() < bare else written.format(each) for each in amounts]
    assert_array_equal(load(save(pd.DataFrame({"x": cells, "price": random.random(200)}))).rows.X.x, amounts)


def test_zeros_with_no_unit_do_not_outvote_it():
    assert load_with({"x": ["0"] * 9 + ["4.5%"]}).rows.X.x.tolist() == cycle([0] * 9 + [0.045])


@pytest.mark.parametrize(("usual", "odd"), [("{} kg", "{} g"), ("${}", "€{}"), ("{}", "{}k"), ("{}", "{}-99")])
def test_many_numbers_that_cannot_be_read_with_the_others_are_refused(usual, odd):
    cells = [(odd if number % 4 == 0 else usual).format(number + 1.5) for number in range(100)]
    file = save(pd.DataFrame({"x": cells, "price": np.sin(np.arange(100))}))
    with pytest.raises(StacklabError, match=r"in line 2.*Too many would be lost.*data\.categorical"):
        load(file)


@pytest.mark.parametrize("codes", [10, 40])
def test_numbers_among_many_codes_are_codes(codes):
    cells = [*map(str, range(30)), *(f"A/{number}" for number in range(codes))] * 2
    table = pd.DataFrame({"ticket": cells, "price": np.sin(np.arange(len(cells)))})
    assert load(save(table)).rows.X.ticket.tolist() == cells


@pytest.mark.parametrize(("unit", "odd"), [("k", "500"), ("%", "5"), (" kg", "500 g")])
def test_a_number_on_another_scale_is_not_mixed_in(unit, odd):
    with pytest.warns(StacklabWarning, match=f"'{odd}' in line 2"):
        dataset = load_with({"x": [odd, *(f"{number}.5{unit}" for number in range(1, ROWS))]})
    assert dataset.rows.X.x.isna().tolist() == [True] + [False] * (ROWS - 1)


def test_infinite_features_become_gaps():
    with pytest.warns(StacklabWarning, match="infinite values, such as '-inf' in line 3"):
        assert_array_equal(load_with({"x": ["1", "-inf", "1e300"]}).rows.X.x, cycle([1, np.nan, np.nan]))


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["1.0", "2", "1"], ["1", "2", "1"]),
        (["01234", "1234"], ["01234", "1234"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["12345678901234567", "12345678901234568"], ["12345678901234567", "12345678901234568"]),
        (["TRUE", "true", "False"], ["True", "True", "False"]),
    ],
)
def test_each_category_has_one_spelling(cells, categories):
    assert load_with({"x": cells}, categorical=["x"]).rows.X.x.tolist() == cycle(categories)


def test_the_limit_on_categories_names_its_key():
    with pytest.raises(StacklabError, match=r"'city' has 4 categories, over the limit of 3.*data\.max_categories"):
        load(save(houses()), max_categories=3)
    assert load(save(houses()), max_categories=4).rows.X.city.nunique() == 4


@pytest.mark.parametrize(
    "style",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%d %b %Y",
        "%B %d, %Y",
        "%d%b%Y",
        "%d-%b-%y",
    ],
)
def test_dates_become_a_trend_and_places_in_the_calendar(style):
    dates = ["2024-02-29", "1999-12-05", "2024-01-02"]
    features = load_with({"sold": pd.to_datetime(dates).strftime(style)}).rows.X.head(3).filter(like="sold")
    assert features.to_dict("list") == {
        "sold": days(*dates),
        "sold.month": [2, 12, 1],
        "sold.day": [29, 5, 2],
        "sold.weekday": [4, 7, 2],
    }


@pytest.mark.parametrize("cells", [["2024-01", "2024-10"], ["2024Q1", "2024-Q4"], ["Jan 2024", "October 2024"]])
def test_months_and_quarters_stand_for_their_first_day(cells):
    assert load_with({"sold": cells}).rows.X.sold.tolist() == cycle(days("2024-01-01", "2024-10-01"))


def test_times_of_day_give_an_hour_in_utc():
    features = load_with({"at": ["2024-01-01T10:30:00+01:00", "2024-01-01 6:00 PM"]}).rows.X
    assert features["at.hour"].tolist() == cycle([9.5, 18])


@pytest.mark.parametrize("writer", ["to_excel", "to_parquet"])
def test_stored_dates_equal_written_ones(writer):
    table = houses().assign(sold=pd.date_range("2024-01-01", periods=ROWS, freq="30h"))
    getattr(table, writer)("typed.xlsx", index=False)
    pd.testing.assert_frame_equal(load("typed.xlsx").rows.X, load(save(table)).rows.X)


@pytest.mark.parametrize("role", [{}, {"time": "sold"}])
def test_a_doubtful_order_of_day_and_month_is_refused_until_the_key_settles_it(role):
    sold = {"sold": ["01/02/2024", "03/01/2024"]}
    with pytest.raises(StacklabError, match=r"'01/02/2024' in line 2.*data\.date_order"):
        load_with(sold, **role)
    rows = load_with(sold, date_order="day_first", **role).rows
    assert list(rows.time if role else rows.X.sold) == cycle(days("2024-02-01", "2024-01-03"))
    assert "sold" not in load_with(sold, drop=["sold"]).rows.X


def test_another_column_of_dates_settles_the_order():
    features = load_with({"sold": ["01/02/2024", "03/01/2024"], "built": ["25/12/1990", "01/01/1990"]}).rows.X
    assert features.sold.tolist() == cycle(days("2024-02-01", "2024-01-03"))


def test_short_years_that_may_come_first_are_refused_until_the_key_settles_it():
    dates = pd.date_range("2023-01-01", periods=ROWS, freq="13D")
    expected = days(*dates.strftime("%Y-%m-%d"))
    with pytest.raises(StacklabError, match=r"'23-01-01' in line 2, whose year may come first"):
        load_with({"sold": dates.strftime("%y-%m-%d")})
    dataset = load("table.csv", date_order="year_first")
    assert dataset.rows.X.sold.tolist() == dataset.schema.features(pd.read_csv("table.csv")).sold.tolist() == expected
    assert load_with({"sold": dates.strftime("%d-%m-%y")}).rows.X.sold.tolist() == expected


def test_dates_in_both_orders_are_refused():
    with pytest.raises(StacklabError, match="its dates disagree"):
        load_with({"sold": ["01/02/2024", "25/01/2024", "01/25/2024", "26/01/2024", "01/26/2024"]})


def test_an_impossible_date_is_reported():
    with pytest.warns(StacklabWarning, match="text among its dates: '2023-02-29' in line 2"):
        sold = load_with({"sold": ["2023-02-29", *["2023-02-27", "2023-02-28"] * ROWS]}).rows.X.sold
    assert sold.isna().tolist() == [True] + [False] * (ROWS - 1)


def test_date_features_never_replace_a_column():
    with pytest.raises(StacklabError, match=r"need the name 'sold\.day'"):
        load_with({"sold": ["2024-01-01", "2024-01-02"], "sold.day": [1, 5]})
