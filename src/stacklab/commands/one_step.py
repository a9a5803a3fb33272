"""A model in one step: one run on all the rows, whose own fits become the model."""

from collections.abc import Sequence
from dataclasses import replace

from stacklab.commands.final_fit import add_model, model_of
from stacklab.commands.jobs import Job, Request, prepare_jobs
from stacklab.commands.logged import override_key
from stacklab.commands.running import Resources, run_job
from stacklab.core.errors import StacklabError
from stacklab.execution.unit_runner import Progress
from stacklab.stacking.layers import FirstStage
from stacklab.storage.tables import RunResult
from stacklab.tracking.stack_model import StackModel

_SHARE_FOR_FITTING = 0.92
"""The rest of a budget is for the intervals, the report, and saving the model."""


def one_step_job(request: Request) -> Job:
    keys = set(map(override_key, request.overrides))
    if splits := [key for key in keys if key.partition(".")[0] == "splits"]:
        raise StacklabError(f"A model in one step is fitted on all the rows, so it takes no {splits[0]}.")
    added: Sequence[str] = [
        *["experiment=best"] * ("experiment" not in keys),
        *["splits=none"] * ("data.test" not in keys),
    ]
    jobs = prepare_jobs(replace(request, overrides=[*request.overrides, *added]))
    if len(jobs) > 1:
        raise StacklabError("fit makes one model, and this config is a sweep or has several targets.")
    [job] = jobs
    if outside := [learner.name for learner in job.experiment.spec.learners if learner.file]:
        raise StacklabError(f"'{outside[0]}' is a file of predictions, so a model with it could not predict new rows.")
    spec = replace(job.experiment.spec, keep_models=True)
    return replace(job, experiment=replace(job.experiment, spec=spec, share_for_fitting=_SHARE_FOR_FITTING))


def run_and_keep_model(
    job: Job, resources: Resources, progress: Progress, sample: int
) -> tuple[RunResult, StackModel, str]:
    """The result, its model, and that model's URI."""
    stages: list[FirstStage] = []
    result = run_job(job, resources, progress, stages.append)
    experiment = job.experiment
    rows = experiment.dataset.rows.take(experiment.splits[0].train)
    model = model_of(experiment, rows, stages[0], sample)
    return result, model, add_model(resources.store(job.location), result.run_id, experiment, rows, model)
