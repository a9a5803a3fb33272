"""New rows become the features that the model was trained on, however few they are and however they were saved."""

import re

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.data.load import read_new_rows
from stacklab.data.schema import Schema
from stacklab.data.settings import DataSettings
from tests.data.samples import ROWS, cycle, houses, load, load_with, save
from tests.data.test_files import SAVED

TABLE = houses().assign(
    zip=cycle(["01234", "99501"]),
    sold=cycle(["01/02/2024 08:30", "13/02/2024 00:00"]),
    land=cycle(["NA", "DE", "", "FR"]),
    garden=cycle([True, False, False]),
)


@pytest.fixture
def trained():
    return load(save(TABLE), categorical=["zip", "rooms"])


def new_rows(content, dataset, keep=(), **options):
    return read_new_rows(
        save(content, "new.csv"), Schema.from_json(dataset.schema.to_json()), keep, DataSettings(**options)
    )


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_features(way):
    table = houses().drop(columns="price")
    assert_frame_equal(new_rows(SAVED[way](houses()), load(save(houses())))[0], table, check_exact=True)


@pytest.mark.parametrize("row", range(4))
def test_one_row_alone_is_read_as_it_was_among_the_others(trained, row):
    features, _ = new_rows(TABLE.iloc[[row]], trained)
    assert_frame_equal(features, trained.rows.X.iloc[[row]].reset_index(drop=True))


def test_columns_may_be_reordered_recased_and_extra(trained):
    table = TABLE.drop(columns="price").iloc[:, ::-1].rename(columns=str.upper).assign(remark="x")
    assert_frame_equal(new_rows(table, trained)[0], trained.rows.X)


def test_a_frame_that_pandas_read_gives_the_same_features(trained):
    frame = pd.read_csv("table.csv", keep_default_na=False, na_values=[""])
    assert frame.zip[0] == 1234
    assert_frame_equal(trained.schema.features(frame), trained.rows.X)


def test_kept_columns_stay_as_the_file_spells_them(trained):
    _, kept = new_rows(TABLE.assign(Id=cycle(["007", "1.50", "NA"])), trained, ["Id"])
    assert kept.to_dict("list") == {"Id": cycle(["007", "1.50", "NA"])}


def test_known_categories_match_in_any_case_and_unseen_ones_pass(trained):
    features, _ = new_rows(TABLE.assign(city=cycle(["ZÜRICH", "Oslo"])), trained)
    assert features.city.tolist() == cycle(["Zürich", "Oslo"])


def test_a_column_of_only_unseen_categories_is_reported(trained):
    with pytest.warns(StacklabWarning, match="No category in column 'city' was seen in training"):
        new_rows(TABLE.assign(city="Oslo"), trained)


def test_stray_text_is_refused_until_it_is_called_a_gap(trained):
    table = TABLE.head(2).assign(area=[5, "big"])
    with pytest.raises(StacklabError, match=r"'big' in line 3.*data\.gap_marks"):
        new_rows(table, trained)
    np.testing.assert_array_equal(new_rows(table, trained, gap_marks=["big"])[0].area, [5, np.nan])


def test_stray_text_is_a_gap_where_it_was_one_in_training():
    with pytest.warns(StacklabWarning, match="'ask Bob' in line 3"):
        dataset = load_with({"area": [5, "ask Bob", *range(ROWS)]})
    with pytest.warns(StacklabWarning, match="as such text was in training"):
        assert_frame_equal(read_new_rows("table.csv", dataset.schema, [])[0], dataset.rows.X)


def test_the_gap_marks_of_training_still_hold():
    dataset = load_with({"area": [1.5, 2.5, "-999"]}, gap_marks=["-999"])
    with pytest.warns(StacklabWarning, match="'area' is empty in every row"):
        assert new_rows(houses().assign(area=-999), dataset)[0].area.isna().all()


def test_a_file_of_one_column_is_not_split():
    dataset = load(save(houses()[["change", "price"]]))
    assert new_rows("change\n1.5\n-2\n", dataset)[0].change.tolist() == [1.5, -2]
    assert new_rows("change\n1,5\n-2\n", dataset, separator=";")[0].change.tolist() == [1.5, -2]


@pytest.mark.parametrize(
    ("table", "keep", "cause"),
    [
        (TABLE.drop(columns=["area", "zip"]), [], "lacks columns that the model needs: 'area', 'zip'."),
        (TABLE.head(0), [], "has no rows"),
        (TABLE, ["zipp"], "--keep: new.csv has no column 'zipp'. Did you mean 'zip'?"),
        (TABLE.assign(area="big"), [], "'area' held numbers in training, but has 'big' in line 2"),
        (TABLE.assign(sold=45000), [], "'sold' held dates in training"),
        (TABLE.assign(area="5 ha"), [], "'area' is in ha, but was trained with no unit"),
    ],
)
def test_refusals_give_the_reason(trained, table, keep, cause):
    with pytest.raises(StacklabError, match=re.escape(cause)):
        new_rows(table, trained, keep)


def test_a_row_of_dashes_is_reported():
    with pytest.warns(StacklabWarning, match="Line 2 has a gap in every column"):
        features, _ = new_rows("area,rooms,city,change\n-,-,,-\n1,2,Zürich,3\n", load(save(houses())))
    assert features.area.isna().tolist() == [True, False]
