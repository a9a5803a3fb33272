"""Sentences about a run's budget, tuning and threshold. Each is empty where there is nothing to say."""

from stacklab.stats.tuning import chosen_edges, kept_start_counts
from stacklab.storage.tables import RunResult

_AMOUNTS = {"trials": "{} trials", "rounds": "{:,} trees", "rate": "learning rate {:g}", "rows": "{:,} rows per fit"}


def budget_note(result: RunResult) -> str:
    """Which learners the budget left out, and which it made smaller."""
    if (amounts := result.config.get("amounts")) is None:
        return ""
    sentences = []
    if left_out := [name for name, own in amounts.items() if own is None]:
        sentences.append(f"The budget left out {', '.join(left_out)}.")
    if cuts := [f"{name} to {_described(own)}" for name, own in amounts.items() if own]:
        sentences.append(f"The budget cut {'; '.join(cuts)}.")
    return " ".join(sentences) or "The budget covered all the work."


def threshold_note(result: RunResult) -> str:
    """The probability from which the headline stack predicts the positive class."""
    stack = result.manifest.headline
    cuts = result.thresholds.loc[result.thresholds["method"] == stack, "threshold"].astype(float)
    if cuts.empty:
        return ""
    low, high = f"{cuts.min():.3g}", f"{cuts.max():.3g}"
    spread = "" if low == high else f" (the median of the splits, which range from {low} to {high})"
    return f"Threshold: {cuts.median():.3g}{spread}. At or above it, {stack} predicts {result.task.positive_label}."


def tuning_note(result: RunResult) -> str:
    """How often tuning found nothing better than the settings that it started from."""
    return " ".join(
        f"Tuning kept {learner}'s default settings in {_searches(kept, total)}."
        for learner, (kept, total) in kept_start_counts(result.studies).items()
    )


def edge_warnings(result: RunResult) -> list[str]:
    """One warning for each range that may be too narrow."""
    warnings = []
    for edge in chosen_edges(result.studies):
        key = f"learner.{_defined_as(edge.learner, result)}.space.{edge.parameter}.{edge.side}"
        warnings.append(
            f"Tuning chose {edge.learner}'s {edge.parameter} at the {edge.side} end of its range in "
            f"{_searches(edge.times, edge.studies)}. A wider range may do better: change {key}."
        )
    return warnings


def _described(amounts: dict[str, float]) -> str:
    return ", ".join(_AMOUNTS[key].format(value) for key, value in amounts.items())


def _searches(count: int, total: int) -> str:
    return f"{count} of {total} {'search' if total == 1 else 'searches'}"


def _defined_as(learner: str, result: RunResult) -> str:
    """The learner's name in the config. In an extra layer, its name in the results has a prefix."""
    return learner if learner in result.config.get("learner", {}) else learner.partition("_")[2]
