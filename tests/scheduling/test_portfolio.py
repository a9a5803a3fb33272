"""The order of a portfolio, and which of its members are taken next. No model is fitted."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stacklab.core.paths import CONF
from stacklab.learners.catalog import read_yaml
from stacklab.scheduling.portfolio import Order, leaders, next_batch, order_for

RECIPE = read_yaml(CONF / "experiment" / "best.yaml")


class Toy(NamedTuple):
    seconds: float
    seconds_alone: float = 0.0


def test_between_two_sizes_a_member_moves_from_one_place_to_the_other():
    orders = [Order(rows=10_000, order=list("dbc")), Order(rows=100, order=list("abcd"))]
    assert ["".join(order_for(orders, rows)) for rows in (1, 100, 1500, 10_000, 10**7)] == [
        *("abcd", "abcd", "dbac", "dbca", "dbca")
    ]


def test_the_shipped_orders_have_every_member_and_no_jump():
    orders = [Order(**each) for each in RECIPE["portfolio"]]
    assert all(sorted(each.order) == sorted(RECIPE["learner"]) for each in orders)
    firsts = [set(order_for(orders, rows)[:12]) for rows in np.geomspace(50, 100_000, 300)]
    assert max(len(one - other) for one, other in pairwise(firsts)) <= 2


def test_a_batch_passes_over_what_is_too_dear_and_starts_only_part_of_what_the_time_allows():
    waiting = [Toy(101), Toy(1, seconds_alone=101), Toy(20), Toy(10), Toy(30), Toy(2)]
    assert next_batch([], waiting, 100) == ([], [Toy(20), Toy(10)])
    assert next_batch([Toy(200), Toy(85)], waiting, 100) == ([Toy(85)], [Toy(10)])


def test_only_the_first_member_is_cut_however_deeply():
    assert leaders([Toy(1000), Toy(1)], 10) == [Toy(1000)]
    assert leaders([Toy(10), Toy(1000), Toy(9)], 10) == [Toy(10), Toy(9)]
