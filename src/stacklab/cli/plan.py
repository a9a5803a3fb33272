"""Show the work that a run or a sweep would do, how much of it is cached, and how long it would take.

Nothing is fitted or logged. It takes the arguments of `stacklab run`, and makes the same checks. One fit is one
learner, with its tuning, on one fold or on all of a split's training rows. Under tuning=shared, one search covers all
the folds.
"""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from stacklab.cli.console import out
from stacklab.commands.arguments import add_job_arguments

if TYPE_CHECKING:
    from stacklab.commands.jobs import Job
    from stacklab.experiment.planning import Origin, Plan

_TITLES: "dict[Origin, str]" = {"cached": "cached", "earlier": "from earlier jobs", "fitted": "to fit"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.jobs import Request, prepare_jobs
    from stacklab.commands.progress import LONG_RUN, SHORTCUTS
    from stacklab.experiment.planning import Planner
    from stacklab.report.console import print_line
    from stacklab.report.numbers import counted, duration

    jobs = prepare_jobs(request := Request.of(args), to_run=False)
    for description in dict.fromkeys(job.experiment.dataset.description for job in jobs):
        out.print(description)
    sources = [source for source in _TITLES if source != "earlier" or len(jobs) > 1]
    planner, plans = Planner(len(jobs)), []
    total: Counter[Origin] = Counter()
    for number, job in enumerate(jobs, start=1):
        plans.append(plan := planner.plan(job.experiment, job.cache))
        total = sum(plan.counts.values(), total)
        out.print()
        print_line(
            out, f"Job {number} of {len(jobs)}: {job.name}" if request.expanded.is_multirun else job.name, "bold"
        )
        print_line(out, _settings(job))
        _print_counts(plan, sources)
    parts = ", ".join(f"{total[source]:,} {_TITLES[source]}" for source in sources)
    seconds, gigabytes = sum(plan.seconds for plan in plans), max(plan.bytes for plan in plans) / 1e9
    out.print(f"\nEstimate: about {duration(seconds)}, and {gigabytes:.1f} GB of memory.")
    if seconds > LONG_RUN and not any(job.experiment.budget for job in jobs):
        out.print(SHORTCUTS)
    out.print(f"{counted(len(jobs), 'job')}, {counted(total.total(), 'fit')}: {parts}.")
    return 0


def _settings(job: "Job") -> str:
    """The job's settings, written as the overrides that would change them."""
    experiment = job.experiment
    words = [
        f"{group}={value}" if key == "kind" else f"{group}.{key}={value}"
        for group in ("splits", "folds", "tuning")
        for key, value in experiment.settings.choices[group].used.items()
        if value is not None
    ]
    words += [f"budget={experiment.budget:g}"] if experiment.budget else []
    return " ".join([*words, f"meta=[{','.join(experiment.metas)}]", f"metric={experiment.metric.name}"])


def _print_counts(plan: "Plan", sources: "list[Origin]") -> None:
    from stacklab.report.console import print_table
    from stacklab.report.numbers import duration
    from stacklab.report.table import TextTable

    header = ["learner", "fits", *(_TITLES[source] for source in sources), "core time"]
    rows = [
        [
            name,
            *(f"{n:,}" for n in (own.total(), *(own[s] for s in sources))),
            duration(plan.core_seconds[name]) if own["fitted"] else "",
        ]
        for name, own in plan.counts.items()
    ]
    print_table(out, TextTable(header, rows))
