"""The work that experiments would do, found by going through their first stage without fitting."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from stacklab.execution.cache import Cache, unit_keys
from stacklab.experiment.experiment import Experiment
from stacklab.stacking.layers import Finished, fit_members
from stacklab.stacking.units import Unit, UnitResult

Origin = Literal["cached", "earlier", "fitted"]
"""Where a unit's result would come from: the cache as it is, an earlier job of the sweep, or a fit."""


@dataclass
class Planner:
    """Plans the jobs of one command in turn."""

    promised: set[tuple[Cache, str]] = field(default_factory=set)

    def plan(self, experiment: Experiment, cache: Cache | None) -> dict[str, Counter[Origin]]:
        """For each learner, its work units by their source."""
        counts: dict[str, Counter[Origin]] = defaultdict(Counter)

        def pretend(units: list[Unit]) -> Finished:
            for number, (unit, key) in enumerate(zip(units, unit_keys(units), strict=True)):
                cached = cache.get(key) if cache else None
                counts[unit.learner.name]["cached" if cached else self._promise(cache, key)] += 1
                if unit.learner.name not in top_layer:  # Only a layer above has a use for the result.
                    yield number, cached or _stand_in(unit, key)

        top_layer = {learner.name for learner in experiment.spec.layers[-1]}
        for data in experiment.split_data():
            list(fit_members(experiment.spec, [data], pretend))
        return counts

    def _promise(self, cache: Cache | None, key: str) -> Origin:
        if (cache, key) in self.promised:
            return "earlier"
        if cache:
            self.promised.add((cache, key))
        return "fitted"


def _stand_in(unit: Unit, key: str) -> UnitResult:
    """Noise seeded by the key, so that two jobs' extra layers get the same input only if the real one would be."""
    noise = np.random.default_rng(int(key, 16))
    held, width = sum(len(held) for _, held in unit.folds), unit.rows.task.width
    return UnitResult(
        held=noise.random((held, 1, width)) if held else None,
        test=None if unit.test is None else noise.random((len(unit.test), 1, width)),
        params=[{}],
    )
