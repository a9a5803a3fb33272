"""Sweeps under Hydra's real launcher plugins."""

from pathlib import Path

import pandas as pd
import pytest

import stacklab
from stacklab.storage.results import read_result
from tests.commands import call
from tests.experiment.lab import QUICK, assert_same, evaluate, probe, save, write
from tests.processes import start_command
from tests.tracking.projects import runs_in
from tests.tracking.stores import new_store

pytestmark = pytest.mark.usefixtures("blank_reports")


def test_joblib_gives_the_plain_scores_and_one_failed_job_costs_no_other():
    save()
    new_store()
    write(
        "broken.py", "class Broken:\n    def fit(self, X, y): raise OSError('no luck')\n    def predict(self, X): ..."
    )
    sweep = ["-m", *QUICK, "+learner.broken={regression:{_target_:broken.Broken}}", "learners=ridge,broken,knn"]
    with start_command(*sweep, "hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "output=out") as process:
        printed = process.stdout.read()
        assert process.wait() == 1, process.messages()
    assert "1 of 3 jobs failed" in printed
    assert "no luck" in printed
    assert "leads on table" in printed
    for number, learner in ((0, "ridge"), (2, "knn")):
        plain = evaluate(*QUICK, f"learners={learner}", "cache=false").scores["value"]
        assert read_result(Path(f"out/{number}")).scores["value"].equals(plain)
    assert sorted(run.status for run in runs_in()) == ["FAILED", "FINISHED", "FINISHED"]
    assert not Path("multirun").exists()


def test_submitit_gives_the_plain_scores_and_jobs_share_the_cache():
    save()
    write("conf/experiment/queued.yaml", "defaults: [{override /hydra/launcher: submitit_local}]")
    overrides = [*QUICK, probe("mine", "Plain"), "learners=[ridge,mine]"]
    first, second = stacklab.run(["-m", "--config-dir", "conf", "experiment=queued", *overrides, "meta=nnls,ols"])
    assert (second.manifest.member_fits, second.manifest.cache_hits) == (0, first.manifest.member_fits)
    assert list(Path("mlruns/launches").rglob("*_log.out"))
    plain = stacklab.run([*overrides, "meta=ols", "cache=false"])
    pd.testing.assert_frame_equal(second.scores, plain.scores, check_exact=True)


def test_every_job_is_checked_before_any_is_launched():
    save()
    done = call("-m", *QUICK, "meta=nnls,nlls", "hydra/launcher=submitit_local", check=False)
    assert "nlls" in done.stderr
    assert not Path("mlruns/launches").exists()


def test_a_launcher_without_a_sweep_is_pointed_out():
    save()
    with pytest.warns(stacklab.StacklabWarning, match="without -m"):
        assert_same(evaluate(*QUICK, "hydra/launcher=joblib"), evaluate(*QUICK))


def test_a_launchers_key_can_refer_to_a_key_of_the_run():
    save()
    sweep = ["-m", *QUICK, "learners=ridge", "hydra/launcher=joblib"]
    call(*sweep, "hydra.launcher.n_jobs=${n_jobs}")
    assert [run.status for run in runs_in()] == ["FINISHED"]
    assert "'cores' not found" in call(*sweep, "hydra.launcher.n_jobs=${cores}", check=False).stderr
    assert "whole number" in call(*sweep, "hydra.launcher.n_jobs=${data.target}", check=False).stderr


def test_hydras_own_keys_are_shown_resolved():
    launcher = ["hydra/launcher=submitit_local", "hydra.launcher.cpus_per_task=${n_jobs}", "n_jobs=3"]
    printed = call("--cfg", "hydra", "--resolve", *launcher).stdout
    assert "cpus_per_task: 3" in printed
    assert "${" not in printed
