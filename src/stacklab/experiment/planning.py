"""The work that experiments would do, found by going through their first stage without fitting."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from joblib import effective_n_jobs

from stacklab.core.names import MOST_REPEATS
from stacklab.execution.cache import Cache, unit_keys
from stacklab.experiment.experiment import Experiment
from stacklab.scheduling.costs import peak_bytes, scoring_seconds, unit_seconds
from stacklab.scheduling.machine import slowness
from stacklab.stacking.layers import Finished, fit_members
from stacklab.stacking.units import Unit, UnitResult

Origin = Literal["cached", "earlier", "fitted"]
"""Where a unit's result would come from: the cache as it is, an earlier job of the sweep, or a fit."""


_SECONDS_TO_START_AND_LOG = 6.0


@dataclass
class Plan:
    """What one job would do."""

    counts: dict[str, Counter[Origin]] = field(default_factory=lambda: defaultdict(Counter))
    """For each learner, its work units by their origin."""
    core_seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By learner, the estimated seconds of the units that are to be fitted."""
    seconds: float = 0.0
    bytes: float = 0.0


@dataclass
class Planner:
    """Plans the jobs of one command in turn."""

    jobs: int
    promised: set[tuple[Cache, str]] = field(default_factory=set)

    def plan(self, experiment: Experiment, cache: Cache | None) -> Plan:
        plan, workers = Plan(), effective_n_jobs(experiment.settings.n_jobs or -1)
        spec = experiment.spec
        if experiment.budget and spec.portfolio:  # The clock will decide, and these are the likely members.
            spec = spec.within(experiment.bought(experiment.budget * workers / len(experiment.splits) / slowness()))
        top_layer, times, scoring = {learner.name for learner in spec.layers[-1]}, [0.0], 0.0

        if self.jobs == 1 and cache and not cache.folder.exists():
            cache = None
        needs_keys = cache is not None or len(spec.layers) > 1  # On a large table they take a while.

        def pretend(units: list[Unit]) -> Finished:
            plan.bytes = max(plan.bytes, peak_bytes(units, workers))
            keys = unit_keys(units) if needs_keys else [""] * len(units)
            for number, (unit, key) in enumerate(zip(units, keys, strict=True)):
                cached = cache.get(key) if cache else None
                plan.counts[unit.learner.name][origin := "cached" if cached else self._promise(cache, key)] += 1
                if origin == "fitted":
                    times.append(unit_seconds(unit))
                    plan.core_seconds[unit.learner.name] += times[-1]
                if unit.learner.name not in top_layer:  # Only a layer above has a use for the result.
                    yield number, cached or _stand_in(unit, key)

        for data in experiment.split_data():
            list(fit_members(spec, [data], pretend))
            scoring += scoring_seconds(data, len(spec.learners))
        # Time that is left after the whole portfolio goes to fitting its members again with other seeds.
        repeats = MOST_REPEATS if experiment.budget and spec.portfolio else 1
        fitting = max(repeats * sum(times) / workers, *times) + scoring
        plan.seconds = min(fitting, experiment.budget or fitting) + _SECONDS_TO_START_AND_LOG * slowness()
        return plan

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
    tests = (0 if unit.test is None else len(unit.test), 1, width)
    return UnitResult(
        held=noise.random((held, 1, width)) if held else None,
        test=None if unit.test is None else noise.random(tests),
        varied=None if unit.variants is None else noise.random((len(unit.variants.changes) + 1, *tests)),
        params=[{}],
    )
