"""Fitting a logged run's headline stack on all its rows."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from stacklab.commands.changed_data import differences, has_file_changed
from stacklab.commands.jobs import Job
from stacklab.commands.logged import override_key, same_stack_job
from stacklab.core.errors import StacklabError, warn
from stacklab.core.rows import Rows
from stacklab.core.seeds import derive_seed
from stacklab.execution.code import code_digests
from stacklab.experiment.experiment import Experiment
from stacklab.experiment.splits import stacking_folds
from stacklab.stacking.combining import cross_validate
from stacklab.stacking.fitted import fit_stack
from stacklab.stacking.intervals import fit_conformal
from stacklab.stacking.layers import RunUnits
from stacklab.stacking.second_stage import combine
from stacklab.stacking.split_data import SplitData
from stacklab.stats.provenance import changed_entries
from stacklab.storage.tables import RunResult
from stacklab.tracking.stack_model import StackModel
from stacklab.tracking.store import Store


def fit_job(run: RunResult, store: Store, overrides: Sequence[str]) -> Job:
    """The run's job, on the data as it is now."""
    job = same_stack_job(run, store.location, overrides, ("data.path", "data.test", "splits", "splits.path"))
    if job.experiment.dataset.rows.fingerprint != run.manifest.data_fingerprint:
        _check_other_rows(run, store, job, is_named="data.path" in map(override_key, overrides))
    if edited := set(changed_entries(run.manifest.code_digests, code_digests(job.experiment.targets))) - {"stacklab"}:
        warn(f"The module {min(edited)} was edited after the run. The model is fitted with it as it is now.")
    spec = replace(job.experiment.spec, sized_for=int(run.splits["n_train"].max()))
    return replace(job, experiment=replace(job.experiment, spec=spec))


def _check_other_rows(run: RunResult, store: Store, job: Job, is_named: bool) -> None:
    """Refuse rows other than the scored ones, unless the user named the file or the file itself is unchanged."""
    how = differences(run, store, job.experiment.dataset)
    if not has_file_changed(run, store, job):
        warn(
            f"The run was made by a stacklab that read this table in another way{how}. The model uses today's reading."
        )
    elif is_named:
        warn(
            f"The data has changed since the run{how}. "
            "The model is fitted on it as it is now. The scores are for the old data."
        )
    else:
        path = job.experiment.dataset.settings.path
        remedy = f", or add {shlex.quote(f'data.path={path}')} to fit on the file as it is now" if path else ""
        raise StacklabError(
            f"The data has changed since the run{how}. Its scores would not describe this model. "
            f"Start a new run{remedy}."
        )


def final_rows(experiment: Experiment) -> Rows:
    """The rows of the final fit. That is all of them, or for a simulation as many as each split was trained on."""
    dataset = experiment.dataset
    is_drawn = experiment.settings.splits.kind == "fresh"
    return dataset.rows.take(np.arange(dataset.settings.n_train)) if is_drawn else dataset.rows


def fit_model(experiment: Experiment, rows: Rows, run_units: RunUnits) -> StackModel:
    """The headline stack on these rows, with its threshold, or with what its intervals need."""
    spec, settings, meta = experiment.spec, experiment.settings, next(iter(experiment.metas.values()))
    seed = derive_seed(settings.seed, "all rows")
    data = SplitData.of_all(rows, stacking_folds(rows, settings.folds, seed), seed)
    with threadpool_limits(1):
        stack, stage = fit_stack(spec, meta, data, run_units)
        members, residuals, conformal = stage.predictions().top, None, None
        top = stage.layers[-1].fitted_for(stack.combiner.used_members(members.matrix(spec.metric)))
        stack = replace(stack, layers=[*stack.layers[:-1], top])
        if rows.task.usage.has_residuals and not members.in_sample:
            predictions = cross_validate(meta, members.matrix(spec.metric))[:, 0]
            residuals = np.where(members.rows.weight_or_ones > 0, members.rows.y - predictions, np.nan)
            conformal = fit_conformal(rows.take(stage.predicted), predictions, derive_seed(seed, "intervals"))
        if (threshold := experiment.threshold) is not None:
            method = combine(
                experiment.headline, "stack", meta, members, spec.metric, validate=bool(threshold.tuned_by)
            )
            cut = method.best_cut(threshold, members.rows)
            stack = replace(stack, task=stack.task.with_cut(cut))
    return StackModel(stack, experiment.dataset.schema, residuals, conformal)
