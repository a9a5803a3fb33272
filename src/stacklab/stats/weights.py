"""How much the headline stack leans on each member and each learner."""

import pandas as pd

from stacklab.results.tables import INTERCEPT, RunResult


def member_weights(result: RunResult) -> pd.DataFrame:
    """The headline's `split, member, weight`, without the intercept. Weights per class are averaged."""
    weights = result.weights
    weights = weights[(weights["method"] == result.manifest.headline) & (weights["member"] != INTERCEPT)]
    if "class" in weights.columns:
        classes = weights.groupby("split")["class"].transform("nunique").clip(lower=1)
        weights = weights.assign(weight=weights["weight"] / classes)
    return weights.groupby(["split", "member"], sort=False, as_index=False)["weight"].sum()


def learner_weights(result: RunResult) -> pd.DataFrame:
    """The headline's `split, learner, weight`, summed over each learner's members. Empty for a non-linear stack.

    A learner that failed on a split was left out of that split's stack, so its weight there is zero.
    """
    weights = member_weights(result).merge(result.members[["split", "member", "learner"]], on=["split", "member"])
    totals = weights.groupby(["split", "learner"])["weight"].sum()
    every_pair = pd.MultiIndex.from_product(
        [weights["split"].unique(), weights["learner"].unique()], names=["split", "learner"]
    )
    return totals.reindex(every_pair, fill_value=0.0).astype(float).reset_index()


def mean_learner_weights(result: RunResult) -> pd.Series:
    """By learner, the heaviest first."""
    means = learner_weights(result).groupby("learner", sort=False)["weight"].mean()
    return means.sort_values(ascending=False, kind="stable")
