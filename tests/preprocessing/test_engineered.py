"""The steps that engineer features, against values worked out by hand or by pandas."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from stacklab import StacklabError
from stacklab.core.rows import Rows
from stacklab.learners.learner import Configuration
from stacklab.preprocessing.engineered import STEPS, Arithmetic, GroupRatios, SubsetMeans
from stacklab.tasks.regression.task import Regression
from tests.learners.tables import shipped


def added(step, table, y=None, new=None):
    """The new columns for the fitting rows, and for new ones."""
    fitted, output = step.fit(Rows(table, np.arange(len(table), dtype=float) if y is None else y, Regression()), [])
    return tuple(each.iloc[:, table.shape[1] :] for each in (output, fitted.transform(table if new is None else new)))


def test_two_numbers_give_their_sum_difference_product_and_ratio_once_each():
    table = pd.DataFrame({"a": [2.0, 6, 0, 3], "b": [4.0, 3, 0, np.nan], "flag": [0, 1, 0, 1], "town": list("abab")})
    values = added(Arithmetic(), table)[0].abs()
    assert sorted(values.iloc[0].replace(0.5, 2)) == [2, 2, 6, 8]
    assert values.iloc[2].isna().sum() == 1  # 0 / 0
    assert values.iloc[3].isna().all()


def test_numbers_of_very_different_spreads_are_not_added():
    values = added(Arithmetic(), pd.DataFrame({"a": [2.0, 6, 9], "b": [4000.0, 3000, 9000]}))[0]
    assert sorted(values.iloc[0].replace(1 / 2000, 2000)) == [2000, 8000]


def test_a_number_is_compared_with_its_groups_mean_and_a_new_group_with_the_overall_one():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"town": rng.choice(list("abc"), 60), "size": rng.uniform(1, 9, 60), "gain": rng.normal(size=60)}
    )
    means = table.groupby("town").transform("mean")
    values, of_new = added(GroupRatios(), table, new=table.assign(town="new"))
    ratio, difference = values.min().sort_values(ascending=False).index
    assert_allclose(values[ratio], table["size"] / means["size"])
    assert_allclose(values[difference], table["gain"] - means["gain"])
    assert_allclose(of_new[ratio], table["size"] / table["size"].mean())


def test_trying_subsets_finds_the_pair_that_matters_only_together():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(4, size=(600, 5)).astype(str), columns=list("abcde"))
    y = np.where(table["b"] == table["d"], 1.0, 0.0)
    assert np.corrcoef(added(SubsetMeans(count=1, tries=40), table, y)[0].iloc[:, 0], y)[0, 1] > 0.99


@pytest.mark.parametrize("name", STEPS)
@pytest.mark.parametrize("columns", [{"a": [1.0, 2, 3, 4]}, {"a": [np.nan] * 4, "b": 1.0}, {"a": list("wxyz")}])
def test_a_table_with_nothing_to_combine_stays_as_it_is(name, columns):
    assert added(STEPS[name](), pd.DataFrame(columns))[0].shape == (4, 0)


def test_a_linear_learner_can_use_them():
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (50, 2)), columns=["a", "b"])
    rows = Rows(table, (table["a"] * table["b"]).to_numpy(), Regression())
    learner = shipped("linear", preprocess=[{"arithmetic": {"count": 40}}, "scaled"])
    model = learner.fit(learner.prepare(rows), Configuration(), seed=0)
    assert_allclose(model.predict_encoded(model.encoder.transform(table + 1)).ravel(), (table + 1).prod(axis=1))


@pytest.mark.parametrize(
    ("step", "message"),
    [("arithmetics", "go by a name are: arithmetic, "), ({"arithmetic": {"count": 0}}, "count must be a whole number")],
)
def test_a_wrong_step_is_refused(step, message):
    with pytest.raises(StacklabError, match=message):
        shipped("linear", preprocess=[step, "scaled"])
