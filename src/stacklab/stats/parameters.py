"""What a run's studies found about each parameter: the values that were chosen, and how much it matters."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.importance import MeanDecreaseImpurityImportanceEvaluator

from stacklab.learners.space import Params
from stacklab.storage.tables import COLUMNS, Manifest, RunResult
from stacklab.tuning.search import quiet

UNUSED = "(not used)"
_FEWEST_SETTINGS, _MOST_TRIALS, _TREES, _DEPTH = 5, 600, 16, 4
_STANDING = {"complete": 0, "pruned": 1, "failed": 2}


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


def importances(trials: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The table of parameters.csv. A learner's importances sum to 1, or are NaN if its trials cannot tell."""
    higher_is_better = manifest.metrics[manifest.metric].higher_is_better
    rows = [
        (learner, name, share)
        for learner, tried in tried_by_learner(trials, manifest).items()
        for name, share in _importances(tried, _places(tried.trials, higher_is_better)).items()
    ]
    return pd.DataFrame(rows, columns=COLUMNS["parameters"]).astype({"importance": float})


def _places(trials: pd.DataFrame, higher_is_better: bool) -> pd.Series:
    """Each trial's place in its study, from near 0 for the best to 1. Scores of different studies do not compare.

    A pruned trial was scored on fewer rows, so it comes after every complete one.
    """
    studies, values = [trials["split"], trials["fold"]], trials["value"].astype(float)
    by_value = values.groupby(studies).rank(ascending=not higher_is_better, na_option="bottom", pct=True)
    return (trials["state"].map(_STANDING) * 2 + by_value).groupby(studies).rank(pct=True)


def _importances(tried: Tried, places: pd.Series) -> dict[str, float]:
    names = list(tried.distributions)
    table = pd.DataFrame({name: tried.values(name) for name in names}, index=tried.trials.index)
    if len(table.astype(str).drop_duplicates()) < _FEWEST_SETTINGS or places.nunique() < 2 or len(names) < 2:
        return dict.fromkeys(names, 1.0 if len(names) == 1 else np.nan)
    # Optuna's evaluators need every parameter in every trial. One that was left out gets a random value of its own,
    # so that it takes no credit from the parameter that switches it on.
    rng = np.random.default_rng(0)
    for name in names:
        gaps = table[name].isna()
        table.loc[gaps, name] = rng.choice(table[name].dropna().to_numpy(), gaps.sum())
    some = rng.permutation(len(table))[:_MOST_TRIALS]
    with quiet():
        study = optuna.create_study()
        study.add_trials(
            optuna.create_trial(params=params, distributions=tried.distributions, value=place)
            for params, place in zip(table.iloc[some].to_dict("records"), places.iloc[some], strict=True)
        )
        evaluator = MeanDecreaseImpurityImportanceEvaluator(n_trees=_TREES, max_depth=_DEPTH, seed=0)
        return optuna.importance.get_param_importances(study, evaluator=evaluator)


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
