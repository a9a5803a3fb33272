import re
from pathlib import Path

import pytest

from stacklab.commands.jobs import Request, prepare_jobs
from stacklab.experiment.planning import Planner
from tests.commands import call
from tests.experiment.lab import QUICK, evaluate, probe, save


def totals(*arguments):
    """Jobs, work units, cached, from earlier jobs in a sweep, and to fit."""
    return [int(number) for number in re.findall(r"\d+", call("plan", *arguments).stdout.splitlines()[-1])]


def test_it_fits_and_stores_nothing():
    save()
    shown = call("plan", *QUICK, probe("witness", "Witness", "none"), "learners=[ridge,witness]").stdout
    assert re.search(r"witness +6 +0 +6", shown)
    assert "splits=random splits.n=2" in shown
    assert not Path("mlruns").exists()
    assert not Path("witnessed.jsonl").exists()


@pytest.mark.parametrize(
    "overrides",
    [
        ["splits.n=3", "learners=[ridge,tree]"],
        ["layers=[[ridge],[knn]]"],
        ["tuning=shared", "tuning.trials=2"],
        ["cache=false"],
    ],
    ids=" ".join,
)
def test_it_says_what_the_run_then_does(overrides):
    save()
    evaluate(*QUICK, "layers=[[ridge]]")
    _, units, cached, to_fit = totals(*QUICK, *overrides)
    done = evaluate(*QUICK, *overrides).manifest
    assert (units, cached, to_fit) == (done.cache_hits + done.member_fits, done.cache_hits, done.member_fits)


def test_work_that_the_jobs_of_a_sweep_share_is_counted_once():
    save()
    jobs = [
        (f"learners={learners}", f"meta={meta}") for learners in ("ridge", "[ridge,knn]") for meta in ("ols", "nnls")
    ]
    planned = totals("-m", *QUICK, "layers=[[tree]]", "learners=[ridge],[ridge,knn]", "meta=ols,nnls")
    done = [evaluate(*QUICK, "layers=[[tree]]", *overrides).manifest for overrides in jobs]
    assert planned == [4, 60, 0, sum(job.cache_hits for job in done), sum(job.member_fits for job in done)]


def test_it_estimates_time_and_memory_and_says_how_to_shorten_a_long_run():
    save()
    quick, long = (call("plan", *QUICK, *more).stdout for more in ([], ["tuning=nested", "tuning.trials=999999"]))
    assert re.search(r"Estimate: about \d+ s, and [\d.]+ GB", quick)
    assert ("budget=SECONDS" in quick, "budget=SECONDS" in long) == (False, True)
    assert "about 50 min" in call("plan", *QUICK, "tuning=nested", "tuning.trials=999999", "budget=2990").stdout


def test_the_estimate_allows_for_fitting_the_portfolio_again_with_time_that_is_left():
    keys = ["data=ozone", "experiment=best", "splits.n=1", "n_jobs=1", "cache=false", "budget=100000"]
    [job] = prepare_jobs(Request(keys))
    plan = Planner(1).plan(job.experiment, None)
    assert 3 * sum(plan.core_seconds.values()) < plan.seconds < 100_000
