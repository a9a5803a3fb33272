"""What a run's studies found about each parameter: the values that were tried, and those that were chosen."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from stacklab.learners.space import Params
from stacklab.storage.tables import Manifest, RunResult

UNUSED = "unused"


@dataclass(frozen=True)
class Tried:
    """All the trials of one learner."""

    trials: pd.DataFrame
    """Its rows of trials.csv, with `params` as dicts."""
    distributions: dict[str, BaseDistribution]
    """Of the parameters that the sampler chose."""

    def values(self, name: str) -> pd.Series:
        """The parameter's value in each trial as Optuna holds it, or NaN where a condition left it out."""
        held = [self.as_held(params).get(name, np.nan) for params in self.trials["params"]]
        return pd.Series(held, self.trials.index, dtype=object)

    def as_held(self, params: Params) -> Params:
        return {
            name: as_text(params[name]) if isinstance(own, CategoricalDistribution) else params[name]
            for name, own in self.distributions.items()
            if name in params
        }

    def is_categorical(self, name: str) -> bool:
        return isinstance(self.distributions[name], CategoricalDistribution)


def tried_by_learner(trials: pd.DataFrame, manifest: Manifest) -> dict[str, Tried]:
    found = {}
    for learner, own in trials.groupby("learner", sort=False):
        own = own.assign(params=own["params"].map(json.loads))
        by_name: dict[str, list[Any]] = {}
        for name, value in (pair for params in own["params"] for pair in params.items()):
            by_name.setdefault(name, []).append(value)
        # For a meta-learner, and in an older result, the space is not recorded. It is then what varies.
        varied = {name: Params() for name, values in by_name.items() if len(set(map(as_text, values))) > 1}
        space = manifest.spaces.get(str(learner), varied)
        sampled = {name: keys for name, keys in space.items() if keys is not None and name in by_name}
        found[str(learner)] = Tried(own, {name: _distribution(keys, by_name[name]) for name, keys in sampled.items()})
    return found


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _distribution(keys: dict[str, Any], values: list[Any]) -> BaseDistribution:
    if "choices" in keys or any(type(value) not in (int, float) for value in values):
        return CategoricalDistribution(list(dict.fromkeys(map(as_text, [*keys.get("choices", []), *values]))))
    ends = [*values, *(keys[bound] for bound in ("low", "high") if bound in keys)]
    kind = IntDistribution if all(isinstance(value, int) for value in ends) else FloatDistribution
    return kind(min(ends), max(ends), log=keys.get("log", False))


def chosen_values(tried: Tried, members: pd.DataFrame, name: str) -> pd.Series:
    """A value for each study that chose one. If the sampler did not choose it, they are those of the final fits."""
    if name in tried.distributions:
        return tried.values(name)[tried.trials["chosen"].astype(bool)].fillna(UNUSED)
    fits = [each for own in members["params"].map(json.loads) for each in own.get("by_fold", [own])]
    return pd.Series([fit[name] for fit in fits if name in fit], dtype=object)


def typical(values: pd.Series) -> Any:
    """The middle one of numbers, or the commonest value."""
    numbers = [value for value in values if not isinstance(value, str)]
    return sorted(numbers)[(len(numbers) - 1) // 2] if 2 * len(numbers) > len(values) else values.astype(str).mode()[0]


def chosen_by_learner(result: RunResult) -> dict[str, dict[str, pd.Series]]:
    """By learner and parameter, the most important first."""
    found = {}
    for learner, tried in tried_by_learner(result.trials, result.manifest).items():
        ranked = result.parameters.loc[result.parameters["learner"] == learner, "parameter"]
        names = dict.fromkeys([*ranked, *tried.distributions, *result.manifest.spaces.get(learner, {})])
        members = result.members[result.members["learner"] == learner]
        found[learner] = {name: own for name in names if len(own := chosen_values(tried, members, name))}
    return found
