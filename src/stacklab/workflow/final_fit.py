"""Fitting a logged run's headline stack on all its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from stacklab.core.errors import StacklabError, warn
from stacklab.core.folds import is_in_sample
from stacklab.core.rows import Rows
from stacklab.core.seeds import derive_seed
from stacklab.experiment.experiment import Experiment
from stacklab.experiment.splits import make_sample
from stacklab.stacking.combining import cross_validate
from stacklab.stacking.fitted import fit_stack
from stacklab.stacking.layers import ComputeAll
from stacklab.stacking.spec import check_design
from stacklab.storage.tables import RunResult
from stacklab.tracking.location import Location
from stacklab.tracking.stack_model import StackModel
from stacklab.workflow.jobs import Job
from stacklab.workflow.logged import override_key, rebuild_job

KEYS_THAT_KEEP_THE_STACK = ("data.path", "splits", "splits.path", "n_jobs", "executor", "executor.address")


def fit_job(run: RunResult, location: Location, overrides: Sequence[str]) -> Job:
    if refused := [key for key in map(override_key, overrides) if key not in KEYS_THAT_KEEP_THE_STACK]:
        raise StacklabError(
            f"'{refused[0]}' cannot be set here, because the model has to be the stack that the run scored. "
            f"Start a run with it, and fit that. These can be set: {', '.join(KEYS_THAT_KEEP_THE_STACK)}."
        )
    job = rebuild_job(run, location, overrides)
    if job.experiment.dataset.rows.fingerprint != run.manifest.data_fingerprint:
        warn("The data has changed since the run. The model is fitted on it as it is now; the scores are of the old.")
    return job


def final_rows(experiment: Experiment) -> Rows:
    """All the rows, but of a simulation only as many as each of the run's draws was trained on."""
    dataset = experiment.dataset
    is_drawn = experiment.settings.splits.kind == "fresh"
    return dataset.rows.take(np.arange(dataset.settings.n_train)) if is_drawn else dataset.rows


def fit_model(experiment: Experiment, rows: Rows, compute_all: ComputeAll) -> StackModel:
    """`compute_all` must use no cache, which holds predictions and no models."""
    settings, meta = experiment.settings, next(iter(experiment.metas.values()))
    design = replace(experiment.design, procedure=replace(experiment.design.procedure, keep_models=True))
    check_design(design, rows)
    sample = make_sample(rows, None, settings.folds, derive_seed(settings.seed, "all rows"))
    with threadpool_limits(1):
        stack, matrix, _ = fit_stack(design, meta, sample, compute_all)
        has_residuals = rows.classes is None and not is_in_sample(sample.folds)
        residuals = matrix.rows.y - cross_validate(meta, matrix)[:, 0] if has_residuals else None
    return StackModel(stack, experiment.dataset.schema, residuals)
