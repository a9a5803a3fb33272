"""How a run turned probabilities into classes, in words."""

from stacklab.storage.tables import RunResult


def threshold_in_use(result: RunResult) -> str:
    """The headline's. Empty if the run set none."""
    cuts = result.thresholds.loc[result.thresholds["method"] == result.manifest.headline, "threshold"].astype(float)
    if cuts.empty:
        return ""
    low, high = f"{cuts.min():.3g}", f"{cuts.max():.3g}"
    spread = "" if low == high else f" (the median over the splits, from {low} to {high})"
    return (
        f"{result.manifest.headline} answers {result.task.positive_label} "
        f"from a probability of {cuts.median():.3g} on{spread}."
    )
