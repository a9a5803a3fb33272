"""How much each searched parameter matters, by one of Optuna's evaluators."""

import numpy as np
import optuna
import pandas as pd
from optuna.importance import MeanDecreaseImpurityImportanceEvaluator

from stacklab.stats.parameters import Tried, tried_by_learner
from stacklab.storage.tables import COLUMNS, Manifest
from stacklab.tuning.search import quiet

_FEWEST_SETTINGS, _MOST_TRIALS, _TREES, _DEPTH = 5, 600, 16, 4
_STANDING = {"complete": 0, "pruned": 1, "failed": 2}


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
