"""What the cells of a feature are taken to mean."""

import datetime
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from stacklab.core.errors import StacklabError, StacklabWarning
from tests.data.samples import ROWS, cycle, houses, load, load_with, save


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


def test_between_commas_a_doubtful_comma_is_for_thousands_with_a_warning():
    with pytest.warns(StacklabWarning, match=r"'1,234' in line 2.*data\.decimal"):
        dataset = load(save(pd.DataFrame({"x": cycle(["1,234", "56", "7"]), "price": cycle("ab")})))
    assert dataset.rows.X.x[0] == 1234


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


def test_a_phrase_that_fills_most_of_a_column_does_not_make_its_numbers_categories():
    table = pd.DataFrame({"x": [*np.arange(300) / 7, *["not measured"] * 700], "price": np.sin(np.arange(1000))})
    with pytest.warns(StacklabWarning, match="'not measured' in line 302"):
        assert_array_equal(load(save(table)).rows.X.x, [*np.arange(300) / 7, *[np.nan] * 700])


def test_many_numbers_among_more_codes_are_reported():
    cells = [*range(30), *(f"A/{number}" for number in range(40))] * 2
    with pytest.warns(StacklabWarning, match="'A/0' in line 32.*read as categories"):
        load(save(pd.DataFrame({"ticket": cells, "price": np.sin(np.arange(140))})))


@pytest.mark.parametrize(("unit", "odd"), [("k", "500"), ("%", "5"), (" kg", "500 g")])
def test_a_number_on_another_scale_is_not_mixed_in(unit, odd):
    with pytest.warns(StacklabWarning, match=f"'{odd}' in line 2"):
        dataset = load_with({"x": [odd, *(f"{number}.5{unit}" for number in range(1, ROWS))]})
    assert dataset.rows.X.x.isna().tolist() == [True] + [False] * (ROWS - 1)


def test_a_few_numbers_and_a_word_are_categories():
    with pytest.warns(StacklabWarning, match=re.escape("'3+' in line 4")):
        guessed = load_with({"x": ["1", "2", "3+"]})
    confirmed = load_with({"x": ["1", "2", "3+"]}, categorical=["x"])
    assert guessed.rows.X.x.tolist() == confirmed.rows.X.x.tolist() == cycle(["1", "2", "3+"])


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


def test_categories_that_differ_only_in_case_are_kept_apart_with_a_warning():
    with pytest.warns(StacklabWarning, match="such as 'Red' and 'red'"):
        assert load_with({"x": ["red", "Red", "Tan"]}).rows.X.x.nunique() == 3
    assert load_with({"x": ["red", "Red", "Tan"]}, categorical=["x"]).rows.X.x.nunique() == 3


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


def test_a_doubtful_order_of_day_and_month_is_a_warning_for_a_feature_and_refused_for_time():
    sold = {"sold": ["01/02/2024", "03/01/2024"]}
    with pytest.warns(StacklabWarning, match=r"'01/02/2024' in line 2.*data\.date_order"):
        assert load_with(sold).rows.X.sold.tolist() == cycle(days("2024-01-02", "2024-03-01"))
    with pytest.raises(StacklabError, match=r"'01/02/2024' in line 2.*data\.date_order"):
        load_with(sold, time="sold")
    settled = load_with(sold, time="sold", date_order="day_first")
    assert settled.rows.time.tolist() == cycle(days("2024-02-01", "2024-01-03"))


def test_an_impossible_date_is_reported():
    with pytest.warns(StacklabWarning, match="text among its dates: '2023-02-29' in line 4"):
        sold = load_with({"sold": ["2023-02-27", "2023-02-28", "2023-02-29"]}).rows.X.sold
    assert sold.isna().tolist() == cycle([False, False, True])


def test_date_features_never_replace_a_column():
    with pytest.raises(StacklabError, match=r"need the name 'sold\.day'"):
        load_with({"sold": ["2024-01-01", "2024-01-02"], "sold.day": [1, 5]})
