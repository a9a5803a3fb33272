"""Fitting a logged run's headline stack on all its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from stacklab.core.errors import warn
from stacklab.core.rows import Rows
from stacklab.core.seeds import derive_seed
from stacklab.data.changes import changed_features, changed_values, column_fingerprints
from stacklab.experiment.experiment import Experiment
from stacklab.experiment.splits import stacking_folds
from stacklab.stacking.combining import cross_validate
from stacklab.stacking.fitted import fit_stack
from stacklab.stacking.layers import RunUnits
from stacklab.stacking.method import choose_cut
from stacklab.stacking.split_data import SplitData
from stacklab.storage.tables import RunResult
from stacklab.tracking.runs import feature_kinds
from stacklab.tracking.stack_model import StackModel
from stacklab.tracking.store import Store
from stacklab.workflow.jobs import Job
from stacklab.workflow.logged import same_stack_job


def fit_job(run: RunResult, store: Store, overrides: Sequence[str]) -> Job:
    """The run's job, on the data as it is now."""
    job = same_stack_job(run, store.location, overrides, ("data.path", "splits", "splits.path"))
    dataset = job.experiment.dataset
    if dataset.rows.fingerprint != run.manifest.data_fingerprint:
        changes = changed_features(feature_kinds(store, run.run_id) or dataset.schema.inputs, dataset.schema.inputs)
        changes += changed_values(run.manifest.column_fingerprints, column_fingerprints(dataset))
        how = f": {'; '.join(changes)}" if changes else ""
        warn(
            f"The data has changed since the run{how}. "
            "The model is fitted on it as it is now; the scores are of the old."
        )
    spec = replace(job.experiment.spec, sized_for=int(run.splits["n_train"].max()))
    return replace(job, experiment=replace(job.experiment, spec=spec))


def final_rows(experiment: Experiment) -> Rows:
    """All the rows, but of a simulation only as many as each of the run's draws was trained on."""
    dataset = experiment.dataset
    is_drawn = experiment.settings.splits.kind == "fresh"
    return dataset.rows.take(np.arange(dataset.settings.n_train)) if is_drawn else dataset.rows


def fit_model(experiment: Experiment, rows: Rows, run_units: RunUnits) -> StackModel:
    """The headline stack on these rows, with its threshold, or its cross-validated residuals."""
    spec, settings, meta = experiment.spec, experiment.settings, next(iter(experiment.metas.values()))
    seed = derive_seed(settings.seed, "all rows")
    data = SplitData.of_all(rows, stacking_folds(rows, settings.folds, seed), seed)
    with threadpool_limits(1):
        stack, stage = fit_stack(spec, meta, data, run_units)
        members, residuals = stage.predictions().top, None
        if rows.task.has_residuals and not members.in_sample:
            residuals = members.rows.y - cross_validate(meta, members.matrix(spec.metric))[:, 0]
        if (threshold := experiment.threshold) is not None:
            cv = cross_validate(meta, members.matrix(spec.metric)) if threshold.tuned_by else None
            cut = threshold.cut if cv is None else choose_cut(threshold, members.rows, cv)
            stack = replace(stack, task=stack.task.with_cut(cut))
    return StackModel(stack, experiment.dataset.schema, residuals)
