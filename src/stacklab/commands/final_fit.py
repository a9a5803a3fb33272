"""Fitting a logged run's headline stack on all its rows."""

import shlex
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from stacklab.commands.changed_data import differences, has_file_changed
from stacklab.commands.jobs import Job
from stacklab.commands.logged import override_key, same_stack_job
from stacklab.core.errors import StacklabError, warn
from stacklab.core.rows import Rows
from stacklab.core.seeds import derive_seed
from stacklab.execution.code import code_digests, copy_user_code
from stacklab.experiment.experiment import Experiment
from stacklab.experiment.splits import stacking_folds
from stacklab.learners.fitting_rows import with_weight
from stacklab.stacking.combining import cross_validate
from stacklab.stacking.effects import typical_row
from stacklab.stacking.fitted import stack_of, with_threshold
from stacklab.stacking.intervals import fit_conformal
from stacklab.stacking.layers import FirstStage, RunUnits, fit_members
from stacklab.stacking.split_data import SplitData
from stacklab.stats.provenance import changed_entries
from stacklab.storage.tables import RunResult
from stacklab.tracking.models import log_model
from stacklab.tracking.stack_model import StackModel
from stacklab.tracking.store import Store

KEYS_OF_A_FIT = ("data.path", "data.test", "splits", "splits.path")


def fit_job(run: RunResult, store: Store, overrides: Sequence[str]) -> Job:
    """The run's job, on the data as it is now."""
    job = same_stack_job(run, store.location, overrides, KEYS_OF_A_FIT)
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
    is_drawn = dataset.settings.simulation and experiment.settings.splits.kind in ("fresh", "none")
    return dataset.rows.take(np.arange(dataset.settings.n_train)) if is_drawn else dataset.rows


def fit_model(experiment: Experiment, rows: Rows, run_units: RunUnits, sample: int = 0) -> StackModel:
    """The headline stack on these rows."""
    seed = derive_seed(experiment.settings.seed, "all rows")
    data = SplitData.of_all(rows, stacking_folds(rows, experiment.settings.folds, seed), seed)
    with threadpool_limits(1):
        [(_, stage)] = fit_members(replace(experiment.spec, keep_models=True), [data], run_units)
    return model_of(experiment, rows, stage, sample)


def model_of(experiment: Experiment, rows: Rows, stage: FirstStage, sample: int) -> StackModel:
    """With its threshold, or with what its intervals need. It keeps `sample` of the rows to explain predictions by."""
    spec, schema, meta = experiment.spec, experiment.dataset.schema, next(iter(experiment.metas.values()))
    with threadpool_limits(1):
        stack, members, residuals, conformal = stack_of(stage, meta), stage.predictions().top, None, None
        top = stage.layers[-1].fitted_for(stack.combiner.used_members(members.matrix(spec.metric)))
        stack = replace(stack, layers=[*stack.layers[:-1], top])
        if rows.task.usage.has_residuals and not members.in_sample:
            predictions = cross_validate(meta, members.matrix(spec.metric))[:, 0]
            residuals = np.where(members.rows.weight_or_ones > 0, members.rows.y - predictions, np.nan)
            conformal = fit_conformal(
                rows.take(stage.predicted), predictions, derive_seed(stage.data.seed, "intervals")
            )
        if (threshold := experiment.threshold) is not None:
            stack = with_threshold(stack, threshold, meta, members, spec.metric)
    counted = with_weight(rows).X
    background = typical_row(counted, schema.features_by_column, schema.free_text)
    if sample:
        background = counted.sample(min(sample, len(counted)), random_state=0).reset_index(drop=True)
    return StackModel(stack, schema, residuals, conformal, background=background)


def add_model(store: Store, run_id: str, experiment: Experiment, rows: Rows, model: StackModel) -> str:
    """Log it with the user's code that it needs, and return its URI."""
    with tempfile.TemporaryDirectory(prefix="stacklab-") as code:
        code_files = copy_user_code(experiment.targets, Path(code))
        return log_model(store, run_id, model, rows.X, code_files, experiment.dataset.source)
