"""Sentences about a run's budget, tuning, weights and threshold. Each is empty where there is nothing to say."""

from stacklab.core.names import MOST_REPEATS, PORTFOLIO
from stacklab.stats.tuning import chosen_edges, kept_start_counts
from stacklab.stats.weights import weights_cancel
from stacklab.storage.tables import RunResult

_AMOUNTS = {"trials": "{} trials", "rounds": "{:,} trees", "rate": "learning rate {:g}", "rows": "{:,} rows per fit"}


def budget_note(result: RunResult) -> str:
    """How much of a portfolio was fitted, which other learners the budget left out, and which it made smaller."""
    if (amounts := result.config.get("amounts")) is None:
        return ""
    config = result.config
    members = {name for each in config.get(PORTFOLIO, []) for name in each["order"] if name not in config["learners"]}
    sentences = [_portfolio_note([amounts.get(name, {}) for name in members])] if members else []
    if left_out := [name for name, own in amounts.items() if own is None and name not in members]:
        sentences.append(f"The budget left out {', '.join(left_out)}.")
    if cuts := [f"{name} to {cut}" for name, own in amounts.items() if (cut := _described(own or {}))]:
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


def weights_note(result: RunResult) -> str:
    if not weights_cancel(result):
        return ""
    return (
        "Some weights are negative, and undo part of the others. Members that predict alike can get large weights of "
        "opposite sign, so a weight's size does not show how much its member matters."
    )


def tuning_note(result: RunResult) -> str:
    """How often tuning found nothing better than the settings that it started from."""
    if not (counts := kept_start_counts(result.studies)):
        return ""
    (first, its_counts), *others = counts.items()
    rest = "".join(f", {learner}'s in {kept} of {total}" for learner, (kept, total) in others)
    return f"Tuning kept {first}'s default settings in {_searches(*its_counts)}{rest}."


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


def _portfolio_note(members: list[dict[str, float] | None]) -> str:
    fitted = [own for own in members if own is not None]
    repeats = [own["repeats"] for own in fitted if "repeats" in own]
    count = (
        f"all {len(members)} members" if len(fitted) == len(members) else f"{len(fitted)} of the {len(members)} members"
    )
    repeated = f", and fitted {len(repeats)} of them again with other seeds" if repeats else ""
    is_exhausted = len(fitted) == len(members) and set(repeats) == {MOST_REPEATS}
    outlook = "More members would not help." if is_exhausted else "A larger budget=SECONDS buys more."
    return f"The run took {count} of the portfolio{repeated}. {outlook}"


def _described(amounts: dict[str, float]) -> str:
    return ", ".join(wording.format(amounts[key]) for key, wording in _AMOUNTS.items() if key in amounts)


def _searches(count: int, total: int) -> str:
    return f"{count} of {total} {'search' if total == 1 else 'searches'}"


def _defined_as(learner: str, result: RunResult) -> str:
    """The learner's name in the config. In an extra layer, its name in the results has a prefix."""
    return learner if learner in result.config.get("learner", {}) else learner.partition("_")[2]
