"""Copies of a record become a group. Rows that are equal by chance do not."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from stacklab.core.errors import StacklabError
from stacklab.data.checks.copies import find_copies
from stacklab.data.sources import BUILTIN
from tests.data.samples import load, save

BOSTON, TITANIC = (pd.read_csv(BUILTIN / f"{name}.csv") for name in ("boston", "titanic"))


def assert_grouped_as(groups, records):
    np.testing.assert_array_equal(pd.factorize(groups)[0], pd.factorize(np.asarray(records))[0])


@pytest.mark.parametrize("own_id", [None, "id", "stamp"])
@pytest.mark.parametrize(
    "again", [range(506), range(0, 506, 20), [7], [3, 4, 5] * 100], ids=["all", "some", "one", "oversampled"]
)
def test_copies_are_one_group_with_or_without_an_id_of_their_own(again, own_id):
    table = BOSTON.iloc[[*range(506), *again]].sample(frac=1, random_state=0)
    ids = {own_id: np.random.default_rng(0).choice(10**6, len(table), replace=False)} if own_id else {}
    dataset = load(save(table.assign(**ids)), "medv")
    assert_grouped_as(dataset.rows.groups, table.index)
    assert f"Copies: {len(again)} row" in dataset.description
    assert load("table.csv", "medv", copies="apart").rows.groups is None


def test_an_id_that_was_copied_with_its_row_is_still_an_id():
    table = pd.concat([BOSTON.assign(id=range(506))] * 2)
    dataset = load(save(table), "medv")
    assert "id" not in dataset.rows.X
    assert dataset.repeated_id is None
    assert_grouped_as(dataset.rows.groups, table.index)


def test_titanics_passengers_are_equal_by_chance_but_a_doubled_list_is_not():
    assert load(save(TITANIC), "survived").rows.groups is None
    groups = load(save(pd.concat([TITANIC] * 2)), "survived").rows.groups
    is_unlike_any_other = ~TITANIC.duplicated(keep=False).to_numpy()
    assert (groups[:1046] == groups[1046:])[is_unlike_any_other].mean() > 0.95


def dependent_tables(random, rows):
    hidden = random.normal(size=(rows, 1))
    return {
        "three switches": random.integers(0, 2, (rows, 3)),
        "twelve switches": random.integers(0, 2, (rows, 12)),
        "indicators": np.hstack([np.eye(8)[random.integers(0, 8, rows)] for _ in range(3)]),
        "a questionnaire": np.clip(3 + 1.2 * hidden + random.normal(0, 0.6, (rows, 10)), 1, 5).round(),
        "linked genotypes": random.integers(0, 3, (rows, 5)).repeat(6, axis=1),
        "rare counts": random.poisson(0.1 * np.exp(hidden), (rows, 15)),
        "idle customers": (hidden > 0) * random.lognormal(size=(rows, 10)),
        "a product and its price": np.c_[(item := random.integers(0, 60, rows)), item * 1.7, item % 7, hidden > 0],
        "town, county, region": np.c_[item, item // 3, item // 12, item // 30, random.integers(0, 3, (rows, 2))],
    }


def test_rows_that_were_drawn_independently_are_seldom_taken_for_copies():
    alarms = []
    for rows, seed in product([200, 3000], range(10)):
        random = np.random.default_rng(seed)
        for X in dependent_tables(random, rows).values():
            score = X[:, 0] - X[:, 1] + X[:, 2]
            for y in (score, score + random.normal(size=rows)):
                alarms.append(find_copies(pd.DataFrame(X), (y > np.median(y)).astype(int)) is not None)
    assert np.mean(alarms) < 0.03


def test_copies_among_many_yes_or_no_columns_are_found():
    random = np.random.default_rng(0)
    records = [*range(300), *range(30)]
    X, y = random.integers(0, 2, (300, 60)), random.integers(0, 2, 300)
    assert_grouped_as(find_copies(pd.DataFrame(X[records]), y[records]), records)


def test_groups_that_share_a_record_are_joined():
    table = BOSTON.iloc[[*range(506), 0]].assign(street=np.arange(507) // 10)
    assert_grouped_as(load(save(table), "medv", groups="street").rows.groups, table.street % 50)
    with pytest.raises(StacklabError, match=r"data\.copies=apart"):
        load(save(table.assign(street=table.street // 20)), "medv", groups="street")
