"""What the budget needs of every shipped learner: a stated cost, and cuts that really lower it."""

from itertools import pairwise

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor

from stacklab import Adapter, Cost
from stacklab.core.folds import kfold
from stacklab.core.rows import SharedFeatures
from stacklab.learners.amounts import Amounts
from stacklab.learners.catalog import look_up
from stacklab.learners.cost import UNKNOWN_COST
from stacklab.scheduling.decisions import Pace
from stacklab.scheduling.rounds import most_rounds
from stacklab.scheduling.workload import Workload, measured_pace
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import UnitResult
from stacklab.tuning.search import Tuning
from tests.learners.tables import CATALOG, made_up, shipped

TASKS = {
    name: "regression" if "regression" in look_up(name, CATALOG, "learner") else "classification" for name in CATALOG
}
SERVED = [name for name, task in TASKS.items() if task in look_up(name, CATALOG, "learner")]


def workload(learner, task="regression", kind="nested"):
    rows = made_up(1 if task == "regression" else 2, n=600)
    data = SplitData(
        SharedFeatures(rows.X), np.arange(600), np.arange(9), rows.with_features(None), kfold(rows, 2, 0), 0
    )
    spec = StackSpec([[learner]], Tuning(kind, trials=4), rows.task.metrics[0], sized_for=600)
    return Workload(learner, [data], spec, workers=1)


@pytest.mark.parametrize("kind", ["nested", "shared"])
@pytest.mark.parametrize("name", SERVED)
def test_it_has_a_cost_that_its_cuts_lower(name, kind):
    work = workload(shipped(name, TASKS[name]), TASKS[name], kind)
    options = work.options(Pace())
    by_rows = [work.seconds(amounts, Pace()) for amounts in options if amounts.rows]
    assert work.learner.cost is not UNKNOWN_COST
    assert options[0] == Amounts()
    assert all(more >= less > 0 for more, less in pairwise([work.seconds(Amounts(), Pace()), *by_rows]))
    assert work.seconds(options[-1], Pace()) < work.seconds(Amounts(), Pace()) or work.learner.cost.scale == 0


def test_trials_are_cut_first_then_rounds_then_rows():
    options = workload(shipped("random_forest", "regression")).options(Pace())
    kinds = [tuple(amounts.model_dump(exclude_none=True)) for amounts in options]
    assert list(dict.fromkeys(kinds)) == [(), ("trials",), ("trials", "rounds"), ("trials", "rounds", "rows")]
    assert options[-1] == Amounts(trials=0, rounds=25, rows=200)


@pytest.mark.parametrize("choices", [[3000, 50], [50, 3000], [50, 3000, 200]])
def test_the_most_rounds_are_the_largest_choice(choices):
    assert most_rounds(shipped("xgboost", "regression", space={"n_estimators": {"choices": choices}})) == 3000


def test_a_cost_goes_by_the_class_and_not_by_its_name():
    class Mine(RandomForestRegressor):
        pass

    class RidgeLikeButSlow:
        pass

    class Stated:
        fit_cost = Cost(fixed=7, scale=0)

    assert Adapter().cost(Mine()) == Adapter().cost(RandomForestRegressor()) != UNKNOWN_COST
    assert Adapter().cost(RidgeLikeButSlow()) is UNKNOWN_COST
    assert Adapter().cost(Stated()).fixed == 7


def test_estimates_follow_the_first_fits():
    work = workload(shipped("ridge", "regression"))
    first = work.units(Amounts())[0][0]
    pace = measured_pace([(first, UnitResult(seconds=1000))], Pace())
    assert work.seconds(Amounts(), pace) > 1000 * work.seconds(Amounts(), Pace())
