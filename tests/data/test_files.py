"""However a table was saved, the same rows come out."""

import csv
import gzip
import io
import re

import numpy as np
import pandas as pd
import pytest

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.data.load import read_new_rows
from tests.data.samples import ROWS, assert_holds, cycle, houses, load, save


def text(table, **options):
    return table.to_csv(index=False, **{"lineterminator": "\n", **options})


def workbook(sheets, **options):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, **options)
    return content.getvalue()


def with_line(table, number, line):
    lines = text(table).splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]])


SAVED = {
    "clean": text,
    "tabs": lambda t: text(t, sep="\t"),
    "bars": lambda t: text(t, sep="|"),
    "semicolons": lambda t: text(t, sep=";"),
    "semicolons and decimal commas": lambda t: text(t, sep=";", decimal=","),
    "tabs and decimal commas": lambda t: text(t, sep="\t", decimal=","),
    "quoted decimal commas": lambda t: text(t, decimal=","),
    "sep line": lambda t: "sep=;\n" + text(t, sep=";"),
    "all quoted": lambda t: text(t, quoting=1),
    "byte-order mark": lambda t: text(t).encode("utf-8-sig"),
    "utf-16": lambda t: text(t, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 with no mark": lambda t: text(t).encode("utf-16-le"),
    "big-endian utf-16": lambda t: ("\ufeff" + text(t)).encode("utf-16-be"),
    "german excel": lambda t: text(t, sep=";", decimal=",", lineterminator="\r\n").encode("cp1252"),
    "windows line ends": lambda t: text(t, lineterminator="\r\n"),
    "old mac line ends": lambda t: text(t, lineterminator="\r"),
    "mixed line ends": lambda t: text(t).replace("\n", "\r\n", 5).rstrip(),
    "titles": lambda t: "Sales, 2024\nExported by: ACME\n\n" + text(t),
    "a title that is the target": lambda t: "price,,,,\n,,,,\n" + text(t),
    "empty rows": lambda t: "\n" + with_line(t, 5, "  \n,,,,") + "\n,,,,\n\n",
    "empty columns": lambda t: "\n".join(f",{line},," for line in text(t).splitlines()),
    "a repeated header": lambda t: with_line(t, 12, ",".join(t.columns)),
    "spaces around cells": lambda t: text(t.map(" {} ".format, na_action="ignore").rename(columns=" {} ".format)),
    "spaces around quotes": lambda t: text(t, quoting=1).replace('","', '" , "'),
    "macos accents": lambda t: text(t).replace("ü", "u\u0308"),
    "gzip": lambda t: gzip.compress(text(t).encode()),
    "gzip of tabs": lambda t: gzip.compress(text(t, sep="\t").encode("utf-16")),
    "parquet": lambda t: t.to_parquet(),
    "parquet of categories": lambda t: t.astype({"city": "category", "rooms": "Int8", "area": "float32"}).to_parquet(),
    "excel": lambda t: workbook({"Sheet1": t}),
    "excel, away from the corner": lambda t: workbook({"Sheet1": t}, startrow=3, startcol=2),
    "excel, behind notes": lambda t: workbook({"Notes": pd.DataFrame({"columns": t.columns}), "Data": t}),
    **{f"{mark} for a gap": lambda t, mark=mark: text(t, na_rep=mark) for mark in ["NA", "N/A", "?", "-", "#N/A"]},
}


@pytest.mark.parametrize("prices", [houses().price, cycle(["bon marché", "dear", "so-so"])], ids=["numbers", "classes"])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_rows(way, prices):
    table = houses().assign(price=prices)
    dataset = load(save(SAVED[way](table), "saved"))
    assert_holds(dataset, table)
    assert dataset.table_fingerprint == load(save(table)).table_fingerprint


@pytest.mark.parametrize("word", ["杯衡恒久", "Gië Gâtü-Biçsébâ", "Taro 👨‍🎨 ✅", "97 ℃, 8 µm, 30 ㎡, № 37"])
def test_valid_utf8_is_never_taken_for_a_code_page(word):
    table = houses().assign(city=cycle([word, "Bern"]))
    assert_holds(load(save(table)), table)


@pytest.mark.parametrize("word", ["Zürich", "Málaga", "it’s", "Århus"])
def test_one_western_letter_in_a_long_file(word):
    table = pd.DataFrame({"city": ["Bern", "Genf"] * 500, "price": np.sin(np.arange(1000))})
    table.loc[100, "city"] = word
    dataset = load(save(text(table).encode("cp1252")))
    assert_holds(dataset, table)
    assert "encoded as cp1252 (set data.encoding if" in dataset.description


@pytest.mark.parametrize(
    ("encoding", "target", "cities"),
    [
        ("cp1252", "Größe", ["Köln", "Besançon"]),
        ("cp1250", "wartość", ["Łódź", "Gdańsk"]),
        ("cp1251", "цена", ["Москва", "Пермь"]),
        ("cp932", "価格", ["東京", "さいたま"]),
        ("cp949", "가격", ["서울", "부산"]),
        ("gbk", "价格", ["北京", "广州"]),
    ],
)
def test_the_code_pages_of_windows_are_recognised(encoding, target, cities):
    table = houses().assign(city=cycle(cities)).rename(columns={"price": target})
    assert_holds(load(save(text(table).encode(encoding)), target), table, target)


@pytest.mark.parametrize("amount", ["£{}", "{} €", "¥{}"])
def test_amounts_of_money_in_a_western_code_page_are_numbers(amount):
    table = houses().assign(rent=lambda frame: 300.0 + 7 * (frame.index % 9))
    saved = table.assign(rent=table["rent"].map(amount.format))
    assert_holds(load(save(text(saved).encode("cp1252"))), table)


def test_another_code_page_is_read_with_the_key_that_the_message_names():
    table = houses().assign(city=cycle(["Αθήνα", "Πάτρα"])).rename(columns={"price": "τιμή"})
    file = save(text(table).encode("cp1253"))
    with pytest.raises(StacklabError, match=r"no column 'τιμή'.*data\.encoding"):
        load(file, "τιμή")
    assert_holds(load(file, "τιμή", encoding="windows-1253"), table, "τιμή")
    with pytest.raises(StacklabError, match="not text in utf-8"):
        load(file, "τιμή", encoding="utf8")


def test_a_given_separator_is_used():
    assert_holds(load(save(text(houses(), sep=" ", na_rep="NA")), separator="space"), houses())


def test_a_name_matches_in_any_case_but_an_exact_match_wins():
    assert load(save(houses()), "PRICE", drop=["City"]).rows.X.columns.tolist() == ["area", "rooms", "change"]
    file = save(houses().rename(columns={"change": "Price"}))
    assert load(file, "Price").rows.y.tolist() == houses().change.tolist()
    assert load(file, "price").rows.y.tolist() == houses().price.tolist()
    with pytest.raises(StacklabError, match="could be 'Price' or 'price'"):
        load(file, "PRICE")


@pytest.mark.parametrize("sheet", ["new", "NEW", "2"])
def test_rival_sheets_need_a_choice(sheet):
    file = save(workbook({"old": houses().head(20), "new": houses()}), "book.xlsx")
    with pytest.raises(StacklabError, match=r"'old', 'new'\. Choose one with data\.sheet"):
        load(file)
    with pytest.raises(StacklabError, match=r"no sheet 'neww'\. Did you mean 'new'"):
        load(file, sheet="neww")
    assert_holds(load(file, sheet=sheet), houses())


def test_real_numbers_in_a_workbook_ignore_the_decimal_mark_of_its_text():
    table = houses().assign(area=cycle([1.234, 5.678]), change=cycle(["1,5", "2,25"]))
    features = load(save(workbook({"Sheet1": table}))).rows.X
    assert features.area.tolist() == cycle([1.234, 5.678])
    assert features.change.tolist() == cycle([1.5, 2.25])


@pytest.mark.parametrize("footer", ["Total,100,,3,15000", "Source: land registry"])
def test_a_footer_is_left_out_and_the_run_says_so(footer):
    dataset = load(save(text(houses()) + footer))
    assert_holds(dataset, houses())
    assert f"Rows left out: line {ROWS + 2} (a total or a note)" in dataset.description


@pytest.mark.parametrize("prices", [houses().price, cycle(["dear", "cheap"])], ids=["numbers", "classes"])
@pytest.mark.parametrize(
    "lines",
    [
        ["m²,count,,%,EUR"],
        ["(m2),-,-,[%],[$]"],
        [",,,,EUR"],
        ["Response,Response,Response,Response,Response"],
        ["How large?,How many rooms?,Where?,Any change?,What did it cost?", "QID1,QID2,QID3,QID4,QID5"],
    ],
)
def test_units_and_second_headers_are_no_rows_in_training_or_later(lines, prices):
    table = houses().assign(price=prices)
    file = save(with_line(table, 2, "\n".join(lines)))
    dataset = load(file)
    assert_holds(dataset, table)
    assert "Rows left out: line 2 (units or a second header)" in dataset.description
    assert dataset.row_numbers[0] == len(lines)
    for schema in (dataset.schema, load(save(table, "clean.csv")).schema)[: 1 if lines == [",,,,EUR"] else 2]:
        with pytest.warns(StacklabWarning, match="no prediction for line 2"):
            pd.testing.assert_frame_equal(read_new_rows(file, schema, [])[0], dataset.rows.X)


def test_a_survey_of_words_alone_loses_its_second_header_and_no_answer():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.choice(["Yes", "No"], 60) for name in ("Cook?", "Swim?", "price")})
    dataset = load(save(with_line(table, 2, "Response,Response,Response")))
    assert_holds(dataset, table)
    with pytest.warns(StacklabWarning, match="no prediction for line 2"):
        assert len(read_new_rows("table.csv", dataset.schema, [])[0]) == 60
    table.loc[0, "Cook?"] = "Sometimes"
    assert_holds(load(save(table)), table)


@pytest.mark.parametrize("line_end", ["\n", "\r"])
def test_a_very_long_cell_is_read(line_end):
    table = houses().assign(city=["long, " * 30_000 + "\nend", *houses().city[1:]])
    limit = csv.field_size_limit()
    assert load(save(text(table, lineterminator=line_end, quoting=1)), text=[]).rows.X.city[0] == table.city[0]
    assert csv.field_size_limit() == limit


def test_a_last_row_whose_category_sounds_like_a_total_is_kept():
    table = pd.DataFrame({"grade": cycle(["Good", "Average"]), "price": houses().price})
    assert_holds(load(save(table)), table)


def test_row_names_as_r_writes_them_do_not_shift_the_columns():
    header, *lines = text(houses()).splitlines()
    file = save("\n".join([header, *(f"{number},{line}" for number, line in enumerate(lines, 1))]))
    assert_holds(load(file, drop=["Unnamed: 0"]), houses())


def test_a_short_line_is_reported():
    with pytest.warns(StacklabWarning, match="line 4 ends after 2 of 5 cells"):
        assert_holds(load(save(with_line(houses(), 4, "12.5,3"))), houses())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        ("area,price\n", "Too few rows: 0"),
        (text(houses()).replace("change", "area"), "more than one column named 'area'"),
        (text(houses()).replace("price", "prices"), "no column 'price'. Did you mean 'prices'?"),
        (with_line(houses(), 7, "1,2,Paris, TX,3,4"), "line 7 has 6 cells, but the header has 5"),
        (with_line(houses(), 7, '1,2,"Paris,3,4'), "line 7 cannot be split into cells"),
        (np.random.default_rng(0).bytes(3000), "is not text"),
        (gzip.compress(text(houses()).encode())[:-20], "cannot be read (EOFError"),
        (houses().to_parquet()[:-20], "cannot be read as Parquet"),
        (workbook({"Sheet1": houses()})[:-200], "cannot be read as a workbook"),
    ],
    ids=lambda value: value if len(value) < 50 and isinstance(value, str) else "file",
)
def test_a_broken_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(StacklabError, match=re.escape(cause)):
        load(save(content))


@pytest.mark.parametrize("way", ["clean", "parquet", "excel"])
def test_the_limits_on_size_and_columns_name_their_keys(way):
    file = save(SAVED[way](houses()))
    with pytest.raises(StacklabError, match=r"over the limit of 0\.0005 MB\. Raise data\.max_megabytes"):
        load(file, max_megabytes=0.0005)
    with pytest.raises(StacklabError, match=r"5 columns, over the limit of 4\. Raise data\.max_columns"):
        load(file, max_columns=4)
    assert_holds(load(file, max_columns=5), houses())


@pytest.mark.parametrize(("way", "rows"), [("gzip", 20_000), ("parquet", 20_000), ("excel", 1000)])
def test_the_limit_on_size_holds_once_unpacked(way, rows):
    content = SAVED[way](pd.DataFrame({"area": [1] * rows, "price": 2}))
    with pytest.raises(StacklabError, match=r"Unpacked, .* Raise data\.max_megabytes"):
        load(save(content), max_megabytes=2 * len(content) / 1e6)
