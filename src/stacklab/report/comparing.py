"""Building the comparison that a user's options ask for, and explaining the options that fit no run."""

from collections.abc import Sequence

from stacklab.core.errors import StacklabError, unknown_name, warn
from stacklab.core.metrics import Metric
from stacklab.core.names import AVERAGE, SELECT_BEST
from stacklab.core.task_folders import refuse_metric_of_another_task
from stacklab.stats import grid
from stacklab.stats.comparison import Comparison
from stacklab.stats.grid import ConfigurationRuns, GridColumn
from stacklab.stats.pairs import family_on
from stacklab.stats.scores import method_kinds
from stacklab.storage.tables import RunResult

EVERY_METHOD = "all"


def build_comparison(
    results: Sequence[RunResult],
    metric: str | None = None,
    method: str | Sequence[str] | None = None,
    baseline: str | None = None,
) -> Comparison:
    """Compare runs, given oldest first, by one or several methods, or else by all their stacks.

    `baseline` is what the others are tested against: a configuration, a run's name or id, or a method of the runs.
    """
    if untested := [result for result in results if result.side != "test"]:
        names = ", ".join(f"'{result.manifest.name}'" for result in untested)
        warn(f"Left out, because they were fitted on all the rows and have no test scores: {names}.")
    if not (results := [result for result in results if result.side == "test"]):
        raise StacklabError("There are no runs to compare.")
    methods = _chosen_methods([method] if isinstance(method, str) else list(method or []), results)
    only = methods[0] if len(methods) == 1 else None
    datasets = grid.name_datasets(results)
    metrics = _choose_metrics(results, datasets, metric)
    configurations = grid.find_configurations(results, datasets, only)
    if len(methods) > 1:
        by_method = (grid.method_columns(configurations, name, metrics, is_baseline=False) for name in methods)
        contenders = [column for columns in by_method for column in columns]
    else:
        contenders = [
            GridColumn(each.name, grid.cells_of(each, only, metrics), (each.name,)) for each in configurations
        ]
    reference, rival = _resolve_baseline(baseline, configurations, contenders)
    baselines = [
        column
        for name in dict.fromkeys([SELECT_BEST, AVERAGE, rival])
        if name is not None and name not in methods
        for column in grid.method_columns(configurations, name, metrics, is_baseline=True)
        if all(column.name != contender.name for contender in contenders)
    ]
    families = {}
    for dataset, chosen in metrics.items():
        cells = {column.name: column.cells[dataset] for column in contenders if dataset in column.cells}
        first = reference if baseline else next(iter(cells), None)
        families[dataset] = family_on(dataset, chosen, cells, first, rival, every_pair=not baseline)
    named_baseline = (reference or rival) if baseline else None
    return Comparison(results, metrics, configurations, contenders + baselines, families, named_baseline, rival)


def _chosen_methods(asked: list[str], results: Sequence[RunResult]) -> list[str]:
    """With none, each run is compared by its one stack, whatever that is called."""
    known = _methods(results)
    if unknown := [name for name in asked if name not in (*known, EVERY_METHOD)]:
        raise unknown_name("method", unknown[0], [*known, EVERY_METHOD])
    if asked and EVERY_METHOD not in asked:
        return list(dict.fromkeys(asked))
    by_run = [method_kinds(result.scores) for result in results]
    if not asked and all(list(own.values()).count("stack") < 2 for own in by_run):
        return []
    kinds = {name: kind for own in by_run for name, kind in own.items()}
    return [name for kind in (["stack", "learner"] if asked else ["stack"]) for name in known if kinds[name] == kind]


def _methods(results: Sequence[RunResult]) -> list[str]:
    return list(dict.fromkeys(method for result in results for method in result.scores["method"].unique()))


def _choose_metrics(results: Sequence[RunResult], datasets: dict[str, str], asked: str | None) -> dict[str, Metric]:
    """By dataset, the metric asked for if a run on it has that one, and otherwise the metric of its first run."""
    name = "" if asked is None else _reported_name(asked, results)
    metrics = {}
    for table, dataset in datasets.items():
        runs = [run for run in results if run.manifest.table_fingerprint == table]
        chosen = name if any(name in run.manifest.metrics for run in runs) else runs[0].manifest.metric
        versions = [run.manifest.metrics[chosen] for run in runs if chosen in run.manifest.metrics]
        if len({(metric.takes, metric.higher_is_better, metric.meaning) for metric in versions}) > 1:
            how = "; ".join(dict.fromkeys(metric.meaning for metric in versions if metric.meaning))
            what = f"'{chosen}' ({how})" if how else f"'{chosen}'"
            raise StacklabError(f"The runs on {dataset} mean different things by {what}. Choose another --metric.")
        if versions[0].only_reported:
            raise StacklabError(
                f"Neither more nor less {chosen} is better, so it cannot rank runs. Choose another --metric."
            )
        metrics[dataset] = versions[0]
    return metrics


def _reported_name(asked: str, results: Sequence[RunResult]) -> str:
    reported = list(dict.fromkeys(name for run in results for name in run.manifest.metrics))
    if (name := asked if asked in reported else asked.removeprefix("test_")) in reported:
        return name
    if asked.startswith("cv_"):
        raise StacklabError(f"Runs are compared on their test rows. Use '{asked.removeprefix('cv_')}'.")
    if set(reported) <= {metric.name for metric in results[0].task.metrics}:
        refuse_metric_of_another_task(name, results[0].task)
    raise unknown_name("metric", name, reported)


def _resolve_baseline(
    baseline: str | None, configurations: list[ConfigurationRuns], contenders: list[GridColumn]
) -> tuple[str | None, str | None]:
    """The configuration that the others are paired with, or the method of its own run that each is paired with."""
    if not baseline:
        return None, SELECT_BEST
    names = [each.name for each in contenders]
    if baseline in names:
        return baseline, None
    methods = _methods([run for each in configurations for run in each.runs.values()])
    if baseline in methods:
        meant = [each.name for each in contenders if any(cell.method == baseline for cell in each.cells.values())]
        if not meant:
            return None, baseline
    else:
        meant = _columns_of_run(baseline, configurations, contenders)
    if not meant:
        raise unknown_name("baseline", baseline, [*names, *methods])
    if len(meant) > 1:
        raise StacklabError(f"The baseline '{baseline}' fits several configurations. Name one of: {'; '.join(meant)}.")
    return meant[0], None


def _columns_of_run(reference: str, configurations: list[ConfigurationRuns], contenders: list[GridColumn]) -> list[str]:
    """The columns that a configuration's name, or a run's name or id, stands for. Of its stacks, the first is meant."""
    meant = []
    for configuration in configurations:
        runs = [
            run
            for run in configuration.runs.values()
            if reference in (configuration.name, run.manifest.name) or run.run_id.startswith(reference)
        ]
        own = [column for column in contenders if runs and configuration.name in column.configurations]
        meant += [column for column in own if column.holds(runs[0].manifest.headline)] or own
    return list(dict.fromkeys(column.name for column in meant))
