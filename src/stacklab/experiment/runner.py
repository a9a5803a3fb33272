"""Running an experiment: fit the members, combine and score them on each split, and aggregate."""

import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timedelta
from importlib import metadata
from pathlib import Path
from typing import Any

from stacklab.core.errors import warn
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.seeds import derive_seed
from stacklab.data.changes import column_fingerprints
from stacklab.execution.budget import fit_within
from stacklab.execution.code import code_digests, result_digest, target_versions, versions
from stacklab.execution.unit_runner import UnitRunner
from stacklab.execution.worker import undisturbed
from stacklab.experiment.experiment import Experiment
from stacklab.experiment.tables import SplitResult, gather, gather_notices, split_result
from stacklab.stacking.layers import FirstStage, fit_members
from stacklab.stacking.second_stage import Evaluation, evaluate
from stacklab.stats.by_rows import RESAMPLES, RowTests
from stacklab.stats.paired import compare_methods
from stacklab.stats.parameter_importance import importances
from stacklab.stats.summary import summarise
from stacklab.storage.tables import Manifest, RunResult

_RESAMPLES_FOR_OTHER_METRICS = 200


def run_experiment(
    experiment: Experiment,
    run_units: UnitRunner,
    notices: list[str],
    on_split: Callable[[int, SplitResult], None] = lambda number, result: None,
    on_stage: Callable[[FirstStage], None] | None = None,
) -> RunResult:
    """`notices` are the warnings that preparing the experiment gave; the result keeps them.

    `on_stage` gets each split's fitted members.
    """
    started, results, by_rows = time.perf_counter(), {}, None
    spaces: dict[str, dict[str, Any]] = {}
    # 1. Split the rows, and fold each split's training rows.
    splits = list(experiment.split_data())
    # 2. Tune and fit every learner on every fold.
    if experiment.budget:
        amounts, fitting = fit_within(experiment.budget, experiment.spec, splits, run_units)
        experiment = experiment.within(amounts)
    else:
        fitting = fit_members(experiment.spec, splits, run_units)
    with closing(fitting) as stages:
        for number, stage in stages:
            split = experiment.splits[number]
            # 3. Collect the members' predictions: out of fold, and of the test rows.
            members = stage.predictions(split.test_rows if len(split.test) else None)
            spaces |= stage.spaces
            # 4. Combine them, and score every method.
            with undisturbed():
                evaluation = evaluate(
                    members, experiment.metas, experiment.metrics, experiment.metric, experiment.threshold
                )
            results[number] = split_result(split, stage, members, evaluation, experiment.metrics)
            on_split(number, results[number])
            if on_stage:
                on_stage(stage)
    # 5. Summarise and compare the methods: over the splits, or over the test rows of the only one.
    if len(splits) == 1 and len(split.test):
        by_rows = _row_tests(
            evaluation, split.test_rows, experiment.metrics, experiment.metric, experiment.settings.seed
        )
    by_split = {experiment.splits[number].name: results[number] for number in sorted(results)}
    for notice in (found := gather_notices(list(by_split.values()))):
        warn(notice)
    manifest = _manifest(experiment, run_units, notices + found, time.perf_counter() - started)
    with undisturbed():
        return _aggregate(experiment.config(), replace(manifest, spaces=spaces), by_split, by_rows)


def _row_tests(
    evaluation: Evaluation, rows: Rows, metrics: Sequence[Metric], main: Metric, seed: int
) -> dict[str, RowTests]:
    """For each metric, the tests that compare the methods on these test rows."""
    tests = {}
    for metric in metrics:
        resamples = RESAMPLES if metric.name == main.name else _RESAMPLES_FOR_OTHER_METRICS
        predictions = {method.name: method.on_test(metric, rows) for method in evaluation.methods}
        tests[metric.name] = RowTests(rows, predictions, metric, derive_seed(seed, "bootstrap"), resamples)
    return tests


def _aggregate(
    config: dict[str, Any], manifest: Manifest, results: dict[str, SplitResult], by_rows: dict[str, RowTests] | None
) -> RunResult:
    tables = gather(list(results.values()))
    return RunResult(
        config=config,
        manifest=manifest,
        summary=summarise(tables["scores"], tables["splits"], manifest, by_rows),
        comparisons=compare_methods(tables["scores"], tables["splits"], manifest, by_rows),
        parameters=importances(tables["trials"], manifest),
        predictions={split: result.predictions for split, result in results.items()},
        **tables,
    )


def _manifest(experiment: Experiment, run_units: UnitRunner, notices: list[str], seconds: float) -> Manifest:
    dataset = experiment.dataset
    return Manifest(
        name=experiment.settings.name or dataset.name,
        dataset=dataset.name,
        task=dataset.rows.task.name,
        classes=dataset.rows.task.label_texts,
        positive=dataset.rows.task.positive_label,
        metric=experiment.metric.name,
        metrics={metric.name: metric for metric in experiment.metrics},
        headline=experiment.headline,
        independent_splits=experiment.settings.splits.kind == "fresh",
        data_fingerprint=dataset.rows.fingerprint,
        table_fingerprint=dataset.table_fingerprint,
        split_fingerprints={split.name: split.fingerprint for split in experiment.splits},
        code_fingerprint=result_digest(experiment.targets),
        versions={"stacklab": metadata.version("stacklab"), **versions(), **target_versions(experiment.targets)},
        git_commit=_git_commit(),
        member_fits=run_units.computed,
        cache_hits=run_units.cache_hits,
        seconds=seconds,
        started=(datetime.now().astimezone() - timedelta(seconds=seconds)).isoformat(timespec="seconds"),
        warnings=notices,
        working_folder=str(Path.cwd()),
        code_digests=code_digests(experiment.targets),
        column_fingerprints=column_fingerprints(dataset),
        description=dataset.description,
        repeated_id=None if dataset.second_file else dataset.repeated_id,
        differences=dataset.second_file.differences if dataset.second_file else None,
    )


def _git_commit() -> str | None:
    """The commit of the repository that the command was started in, if there is one."""
    try:
        return subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
