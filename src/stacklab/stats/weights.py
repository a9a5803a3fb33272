"""The weight that the headline stack gives to each member and each learner."""

import pandas as pd

from stacklab.core.names import INTERCEPT
from stacklab.storage.tables import RunResult

_CANCELLING = 0.1


def member_weights(result: RunResult) -> pd.DataFrame:
    """The headline's `split, member, weight`, without the intercept."""
    weights = result.weights
    weights = weights[(weights["method"] == result.manifest.headline) & (weights["member"] != INTERCEPT)]
    if has_weights_per_class(result):
        weights = _averaged_over_classes(weights, set(result.members["member"]))
    return weights[["split", "member", "weight"]]


def has_weights_per_class(result: RunResult) -> bool:
    weights = result.weights[result.weights["method"] == result.manifest.headline]
    return "class" in weights.columns and bool(weights["class"].notna().any())


def _averaged_over_classes(weights: pd.DataFrame, members: set[str]) -> pd.DataFrame:
    """The weight that each class gives to a member's probability of that same class, averaged.

    `logistic` also weighs the other classes' probabilities, as `<member>:<class>`. Those cancel the first when summed
    over the classes, as do the weights of a feature that passes through, so both are left out.
    """
    inputs = zip(weights["member"], weights["class"], strict=True)
    own = weights.assign(member=[name if name in members else name.removesuffix(f":{label}") for name, label in inputs])
    return own[own["member"].isin(members)].groupby(["split", "member"], sort=False, as_index=False)["weight"].mean()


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


def weights_cancel(result: RunResult) -> bool:
    """Whether the negative weights are large enough to undo much of the positive ones."""
    weights = member_weights(result)["weight"]
    return bool(-weights.clip(upper=0).sum() > _CANCELLING * weights.clip(lower=0).sum())


def mean_learner_weights(result: RunResult) -> pd.Series:
    """By learner, the heaviest first."""
    means = learner_weights(result).groupby("learner", sort=False)["weight"].mean()
    return means.sort_values(ascending=False, kind="stable")
