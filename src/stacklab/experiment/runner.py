"""Running an experiment: fit the members, combine and score them on each split, and aggregate."""

import subprocess
import time
import warnings
from importlib import metadata
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from stacklab.execution.code import result_digest, target_versions, versions
from stacklab.execution.signals import interruptible
from stacklab.execution.unit_runner import UnitRunner
from stacklab.experiment.experiment import Experiment
from stacklab.experiment.scoring import SplitResult, class_names, score_split
from stacklab.stacking.layers import fit_towers
from stacklab.stats.paired import compare_methods
from stacklab.stats.summary import summarise
from stacklab.storage.tables import COLUMNS, Manifest, RunResult


def run_experiment(experiment: Experiment, fitter: UnitRunner, notices: list[str]) -> RunResult:
    """`notices` are the warnings that preparing the experiment gave; the result keeps them."""
    started = time.perf_counter()
    towers = fit_towers(experiment.design, experiment.samples(), fitter)
    with interruptible(), threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        scored = [score_split(*pair, experiment) for pair in zip(experiment.splits, towers, strict=True)]
    tables = _gather(scored)
    manifest = _manifest(experiment, fitter, notices, seconds=time.perf_counter() - started)
    return RunResult(
        config=experiment.config(),
        manifest=manifest,
        summary=summarise(tables["scores"], tables["splits"], manifest.independent_splits),
        comparisons=compare_methods(tables["scores"], tables["splits"], manifest.independent_splits),
        predictions={split.name: result.predictions for split, result in zip(experiment.splits, scored, strict=True)},
        **tables,
    )


def _gather(scored: list[SplitResult]) -> dict[str, pd.DataFrame]:
    tables = {}
    for name in scored[0].records:
        records = [record for result in scored for record in result.records[name]]
        by_class = any(record.get("class") is not None for record in records)
        tables[name] = pd.DataFrame(records, columns=COLUMNS[name] + ["class"] * by_class)
    return tables


def _manifest(experiment: Experiment, fitter: UnitRunner, notices: list[str], seconds: float) -> Manifest:
    dataset = experiment.dataset
    return Manifest(
        name=experiment.settings.name or dataset.name,
        dataset=dataset.name,
        task=dataset.rows.task,
        classes=class_names(dataset.rows),
        metric=experiment.metric.name,
        headline=experiment.headline,
        independent_splits=experiment.settings.splits.kind == "fresh",
        data_fingerprint=dataset.rows.fingerprint,
        table_fingerprint=dataset.table_fingerprint,
        split_fingerprints={split.name: split.fingerprint for split in experiment.splits},
        code_fingerprint=result_digest(experiment.targets),
        versions={"stacklab": metadata.version("stacklab"), **versions(), **target_versions(experiment.targets)},
        git_commit=_git_commit(),
        member_fits=fitter.computed,
        cache_hits=fitter.cache_hits,
        seconds=seconds,
        warnings=notices,
        working_folder=str(Path.cwd()),
    )


def _git_commit() -> str | None:
    """Of the repository that the command was started in, if there is one."""
    try:
        return subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None
