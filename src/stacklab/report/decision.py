"""What a run's decisions cost, beside those of the rules that need no tuning or no model."""

from stacklab.core.task_folders import module_of
from stacklab.report.numbers import decimals_for, number
from stacklab.report.table import Bold, TextTable
from stacklab.storage.tables import RunResult

_RULES = {"all": "flag every row", "none": "flag no row"}


def cost_table(result: RunResult) -> TextTable | None:
    """None for a run without costs or test predictions."""
    if not (costs := _costs(result)):
        return None
    decimals, ours = decimals_for(costs.values(), digits=3), next(iter(costs.values()))
    rows = []
    for place, (rule, cost) in enumerate(costs.items()):
        saved = number(cost - ours, decimals) if place else ""
        rows.append([_rule(result, rule) if place else Bold(_rule(result, rule)), number(cost, decimals), saved])
    return TextTable(["rule", "cost for each row", "the first rule saves"], rows)


def cost_note(result: RunResult) -> str:
    if not (costs := _costs(result)):
        return ""
    decimals = decimals_for(costs.values(), digits=3)
    how = {"own": "at that threshold", "half": "at a threshold of 0.5"}
    parts = [f"{number(cost, decimals)} {how.get(rule) or f'to {_RULES[rule]}'}" for rule, cost in costs.items()]
    return f"Cost for each test row: {', '.join(parts[:-1])}, and {parts[-1]}."


def _rule(result: RunResult, rule: str) -> str:
    stack = result.manifest.headline
    return (_RULES | {"own": f"{stack} at its threshold", "half": f"{stack} at 0.5"})[rule]


def _costs(result: RunResult) -> dict[str, float]:
    if not result.config.get("costs") or (diagnostics := module_of(type(result.task), "diagnostics")) is None:
        return {}
    return diagnostics.costs_of_rules(result, result.manifest.headline) if result.side == "test" else {}
