"""What a run's budget left out."""

from stacklab.storage.tables import RunResult

_WORDS = {"trials": "{} trials", "rounds": "{:,} rounds", "rate": "rate {:g}", "rows": "{:,} rows a fit"}


def budget_sentence(result: RunResult) -> str:
    """Empty for a run that had no budget."""
    if (amounts := result.config.get("amounts")) is None:
        return ""
    left_out = ", ".join(name for name, own in amounts.items() if own is None)
    cut = "; ".join(f"{name} to {_described(own)}" for name, own in amounts.items() if own)
    parts = [left_out and f"left out {left_out}", cut and f"cut {cut}"]
    return f"The budget {', and '.join(filter(None, parts)) or 'covered all the work'}."


def _described(amounts: dict[str, float]) -> str:
    return ", ".join(_WORDS[key].format(value) for key, value in amounts.items())
