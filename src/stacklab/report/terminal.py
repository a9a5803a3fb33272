"""What the terminal shows at the end of a run."""

from itertools import compress

from rich.console import Console

from stacklab.report.console import print_line, print_table
from stacklab.report.decision import cost_note
from stacklab.report.numbers import counted, number
from stacklab.report.run_notes import budget_note, edge_warnings, threshold_note, tuning_note, weights_note
from stacklab.report.run_tables import run_description, score_table
from stacklab.report.validation import interval_table, subgroup_table
from stacklab.report.verdict import outcome
from stacklab.stats.diagnostics import importance
from stacklab.stats.weights import mean_learner_weights
from stacklab.storage.tables import RunResult

_MOST_IDLE_LISTED = 4
_MOST_COLUMNS = 5
_VERDICT_STYLES = {"better": "bold green", "worse": "bold red", "not shown": "bold"}


def print_result(result: RunResult, console: Console) -> None:
    if result.manifest.name != result.manifest.dataset:
        print_line(console, result.manifest.name, "bold")
    print_line(console, run_description(result))
    console.print()
    print_table(console, score_table(result))
    console.print()
    intervals = interval_table(result, with_baseline=False) if result.config.get("data", {}).get("test") else None
    for table in filter(None, (intervals, subgroup_table(result, every_metric=False))):
        print_table(console, table)
        console.print()
    _print_weights(result, console)
    notes = (weights_note, _relied_on, threshold_note, cost_note, budget_note, tuning_note)
    for line in filter(None, (note(result) for note in notes)):
        print_line(console, line)
    for warning in edge_warnings(result):
        print_line(console, warning, "yellow")
    _print_failures(result, console)
    conclusion = outcome(result)
    print_line(console, str(conclusion), _VERDICT_STYLES[getattr(conclusion, "outcome", "not shown")])


def _print_weights(result: RunResult, console: Console) -> None:
    weights = mean_learner_weights(result)
    if not weights.empty:
        listed = [f"{learner} {weight:z.3f}" for learner, weight in weights.items()]
        if (idle := int((weights == 0).sum())) > _MOST_IDLE_LISTED:
            listed = [*compress(listed, weights != 0), f"and 0 for the other {idle}"]
        print_line(console, f"Mean weights in {result.manifest.headline}: {', '.join(listed)}")


def _relied_on(result: RunResult) -> str:
    means = importance(result, result.manifest.headline).mean().head(_MOST_COLUMNS)
    listed = ", ".join(f"{column} {number(value)}" for column, value in means.items())
    return listed and f"Shuffling a column worsens the score most for: {listed}"


def _print_failures(result: RunResult, console: Console) -> None:
    for learner, failures in result.failures.groupby("learner", sort=False):
        extent = f"{failures['split'].nunique()} of {counted(len(result.splits), 'split')}"
        print_line(console, f"{learner} failed on {extent}: {failures['message'].iloc[0]}", "yellow")
