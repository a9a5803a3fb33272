"""The budget's decisions, on made-up learners. No model is fitted and no clock is read."""

import math
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stacklab.learners.amounts import Amounts
from stacklab.scheduling import decisions
from stacklab.scheduling.decisions import Attempt, Outcome, Pace, Turn

ROWS, FITS = 1000, 10


@dataclass(frozen=True)
class Toy:
    """Ten fits on one worker, whose time is proportional to their rows. It is worth fitting from 250 rows."""

    name: str
    whole: float
    worth: float = 1.0
    worst_case: float = 1.0

    def options(self, pace, *, however_few_rows=False):
        return [Amounts(), *(Amounts(rows=rows) for rows in range(950, 0 if however_few_rows else 200, -50))]

    def seconds(self, amounts, pace):
        return pace.slowdown * self.whole * (amounts.rows or ROWS) / ROWS

    def seconds_after_start(self, amounts, pace):
        return self.seconds(amounts, pace) * (FITS - 1) / FITS

    def longest_fit(self, amounts, pace):
        return self.worst_case * self.seconds(amounts, pace) / FITS


def play(works, budget, slowdown=1.0):
    """The rows that each learner ends up with, and the seconds used, if fits take `slowdown` times their estimate."""
    left, rows, true = budget, {}, Pace(slowdown)
    turns = decisions.in_turn_order(decisions.admitted(works, [work.name for work in works], left))
    for number, work in enumerate(turns):
        turn, attempts = decisions.turn_of(work, turns[number + 1 :], left, budget, None if rows else []), []
        while isinstance(step := decisions.next_step(work, turn, attempts, left), Amounts):
            if not attempts or step != attempts[-1].amounts:
                left -= work.seconds(step, true) / FITS
            attempts.append(Attempt(step, true))
        if step is Outcome.FINISH:
            left -= work.seconds_after_start(attempts[-1].amounts, true)
            rows[work.name] = attempts[-1].amounts.rows or ROWS
    return rows, budget - left


def test_a_budget_that_covers_the_work_cuts_nothing_and_repeats_nothing():
    rows, used = play([Toy("a", 10), Toy("b", 30)], 1000)
    assert rows == {"a": ROWS, "b": ROWS}
    assert used == pytest.approx(40)


def test_the_time_that_a_quick_learner_does_not_need_goes_to_a_slow_one():
    rows, used = play([Toy("slow", 200), Toy("quick", 1)], 100)
    assert rows == {"quick": ROWS, "slow": 450}
    assert 90 < used <= 100


def test_time_is_shared_by_worth():
    rows, _ = play([Toy("a", 100, worth=2), Toy("b", 100)], 105)
    assert rows == {"a": 650, "b": 350}


def test_the_slowest_for_its_worth_is_left_out():
    assert set(play([Toy("a", 100), Toy("b", 200)], 80)[0]) == {"a"}
    assert set(play([Toy("a", 100), Toy("b", 200, worth=3)], 80)[0]) == {"b"}


def test_the_first_layer_keeps_a_learner_although_an_upper_one_is_quicker():
    assert [work.name for work in decisions.admitted([Toy("first", 900), Toy("top", 9)], ["first"], 1)] == ["first"]


def test_any_budget_gives_one_member():
    assert play([Toy("a", 500), Toy("b", 100)], 0.001)[0] == {"b": 50}


def test_a_learner_that_proves_too_slow_is_left_out_unless_it_is_needed():
    work, slow = Toy("a", 10), [Attempt(Amounts(rows=100), Pace(slowdown=20))]
    assert decisions.next_step(work, Turn(0, 0, 0), slow, 21) is Outcome.LEAVE_OUT
    assert decisions.next_step(work, Turn(0, 0, -math.inf, is_needed=True), slow, 45) == Amounts(rows=200)


def test_a_fit_that_might_never_stop_early_is_cut_so_that_it_still_ends_in_time():
    assert play([Toy("a", 50, worst_case=40)], 100)[0] == {"a": 450}


def test_a_learner_overruns_the_budget_only_while_no_other_could_stand_in_for_less():
    def gives_up_at(stand_ins):
        return decisions.turn_of(Toy("a", 10), [], 100, 100, stand_ins).gives_up_at

    assert -15 < gives_up_at(None) == gives_up_at([Toy("quick", 1)]) < 0
    assert -math.inf == gives_up_at([]) < gives_up_at([Toy("slow", 4000)]) < -1000


@given(
    st.lists(st.tuples(st.floats(1, 1000), st.floats(0.2, 5)), max_size=8),
    st.floats(20, 2000),
    st.floats(0.25, 4),
)
def test_the_budget_is_kept_however_wrong_the_estimates_are(learners, budget, slowdown):
    works = [Toy("quick", 1), *(Toy(str(number), *each) for number, each in enumerate(learners))]
    rows, used = play(works, budget, slowdown)
    assert rows
    assert used <= 1.15 * budget
