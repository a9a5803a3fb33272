"""Worker processes on this machine."""

from pathlib import Path

import numpy as np
import pytest

from stacklab.errors import StacklabError
from tests.experiment.lab import QUICK, TUNED, assert_same, evaluate, probe, save, write


def test_two_workers_give_what_one_gives():
    save()
    overrides = [*TUNED, "cache=false", "learners=[ridge,knn,svm,random_forest,xgboost]", "splits.n=1"]
    overrides += ["learner.random_forest.params.n_estimators=10"]
    assert_same(evaluate(*overrides), evaluate(*overrides, "n_jobs=2"))


def test_workers_find_a_users_estimator_and_see_an_edit_to_it():
    save()
    mine = [*QUICK, probe("mine", "Plain"), "learners=mine", "n_jobs=2"]
    before = evaluate(*mine)
    write("probes.py", Path("probes.py").read_text().replace("SHIFT = 0.0", "SHIFT = 1.0"))
    np.testing.assert_allclose(evaluate(*mine).predictions["0"].oof["mine"], before.predictions["0"].oof["mine"] + 1)


def test_a_learner_that_kills_every_worker_is_named():
    save()
    with pytest.raises(StacklabError, match="Workers keep dying, most likely in 'deadly'"):
        evaluate(*QUICK, probe("deadly", "Faulty", "none", how="die"), "learners=deadly", "n_jobs=2")
