"""What a budget has spent and bought so far. The cache keeps a copy, from which a killed run goes on."""

import hashlib
import time
from dataclasses import dataclass, field

from stacklab.execution.cache import Cache, unit_keys
from stacklab.learners.amounts import Amounts
from stacklab.scheduling import decisions
from stacklab.scheduling.costs import scoring_seconds
from stacklab.stacking.members import plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import UnitResult


@dataclass
class Ledger:
    budget: float
    spec: StackSpec
    splits: list[SplitData]
    started: float
    """On the monotonic clock. It lies earlier by the time that a killed run had spent."""
    cache: Cache | None = None
    key: str = ""
    amounts: dict[str, Amounts] = field(default_factory=dict)
    """Of the learners that are fitted, or that are being finished."""
    is_closed: bool = False
    set_aside: float = 0.0
    """The seconds that are kept for the layers above."""

    @classmethod
    def opened(
        cls, budget: float, spec: StackSpec, splits: list[SplitData], cache: Cache | None, workers: int
    ) -> "Ledger":
        """As the same command left it, or a new one."""
        ledger = cls(budget, spec, splits, time.monotonic(), cache)
        if cache is None:
            return ledger
        # One split's units stand for every learner, and one learner's for every split.
        on_every_split = [unit for data in splits for unit in plan_units(spec.learners[:1], data, spec)]
        keys = unit_keys(plan_units(spec.learners, splits[0], spec) + on_every_split)
        ledger.key = hashlib.sha256(repr((keys, spec.passthrough, budget, workers)).encode()).hexdigest()
        if stored := cache.get(ledger.key):
            amounts, state = stored.params
            ledger.amounts = {name: Amounts(**own) for name, own in amounts.items()}
            ledger.is_closed = state["is_closed"]
            ledger.started -= stored.seconds
        return ledger

    @property
    def left(self) -> float:
        """The seconds that are left for fitting. Scoring needs more of the budget the more members there are."""
        members = max(len(self.amounts) + 1, len(self.spec.learners) - len(self.spec.portfolio))
        scoring = sum(scoring_seconds(data, members) for data in self.splits)
        return decisions.fitting_seconds(self.budget, scoring) - self.set_aside - (time.monotonic() - self.started)

    @property
    def last_moment(self) -> float:
        return decisions.last_moment(self.budget)

    def save(self) -> None:
        if self.cache:
            amounts = {name: own.model_dump() for name, own in self.amounts.items()}
            spent = time.monotonic() - self.started
            self.cache.put(self.key, UnitResult(params=[amounts, {"is_closed": self.is_closed}], seconds=spent))
