"""Fitting an estimator's members: all of them, or as many as a budget or the recipe's allowance buys."""

from dataclasses import replace
from functools import partial

from stacklab.execution.budget import fit_within
from stacklab.execution.executors import LocalExecutor
from stacklab.execution.unit_runner import UnitRunner
from stacklab.learners.amounts import Amounts
from stacklab.scheduling import portfolio
from stacklab.sklearn_api.parallel import compute_in_parallel
from stacklab.stacking.layers import FirstStage, fit_members
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import Unit


class _Unseen:
    """The progress of a fit is not shown."""

    def expect(self, units: list[Unit], seconds: list[float], workers: int) -> None: ...

    def advance(self, position: int) -> None: ...


def fit_stage(spec: StackSpec, data: SplitData, budget: float | None, n_jobs: int | None) -> FirstStage:
    spec = replace(spec, keep_models=True)
    if budget:
        [(_, stage)] = fit_within(budget, spec, [data], UnitRunner(LocalExecutor(n_jobs or 1), None, _Unseen()))[1]
        return stage
    if spec.portfolio:
        bought = portfolio.bought(spec, data, portfolio.allowance(len(data.rows)))
        spec = spec.within({name: Amounts() if name in bought else None for name in spec.portfolio})
    [(_, stage)] = fit_members(spec, [data], partial(compute_in_parallel, n_jobs=n_jobs))
    return stage
