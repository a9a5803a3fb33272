"""Worker processes on this machine."""

from pathlib import Path

import numpy as np
import pytest

from stacklab.core.errors import StacklabError
from tests.experiment.lab import QUICK, TUNED, assert_same, evaluate, probe, save, write


def test_two_workers_give_what_one_gives_and_see_an_edit_to_a_users_estimator():
    save()
    overrides = [*TUNED, probe("mine", "Plain"), "learners=[ridge,knn,svm,random_forest,xgboost,mine]", "splits.n=1"]
    overrides += ["learner.random_forest.params.n_estimators=10"]
    before = evaluate(*overrides, "n_jobs=2")
    assert_same(before, evaluate(*overrides, "cache=false"))
    write("probes.py", Path("probes.py").read_text().replace("SHIFT = 0.0", "SHIFT = 1.0"))
    after = evaluate(*overrides, "n_jobs=2")
    np.testing.assert_allclose(after.predictions["0"].oof["mine"], before.predictions["0"].oof["mine"] + 1)


def test_a_learner_that_kills_its_workers_is_named(monkeypatch):
    save()
    monkeypatch.setattr("stacklab.execution.executors._DEATHS_IN_A_ROW", 1)  # Each new pair of workers takes seconds.
    with pytest.raises(StacklabError, match="Workers keep dying, most likely in 'deadly'"):
        evaluate(*QUICK, probe("deadly", "Faulty", "none", how="die"), "learners=deadly", "n_jobs=2")
