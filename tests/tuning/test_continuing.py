"""A larger study replays the trials of a smaller one from the cache."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.experiment.lab import FILE, assert_same, evaluate, save, table, write

COUNTED = """
from sklearn.linear_model import Ridge

class Counted(Ridge):
    def fit(self, X, y):
        with open("fits.txt", "a") as file:
            file.write("x")
        return super().fit(X, y)
"""
SMALL = [*FILE, "splits.n=1", "folds.k=2", "n_jobs=1"]


def test_24_trials_after_12_fit_12_more_in_each_study():
    save()
    write("counting.py", COUNTED)
    learner = "learner.it={regression:{_target_:counting.Counted},space:{alpha:{low:0.001,high:100.0,log:true}}}"
    keys = [*SMALL, learner, "learners=[it]", "tuning.pruner={_target_:optuna.pruners.NopPruner}"]
    evaluate(*keys, "tuning.trials=12")
    Path("fits.txt").unlink()
    continued = evaluate(*keys, "tuning.trials=24")
    studies, inner_folds = 3, 3
    assert len(Path("fits.txt").read_text()) == studies * (12 * inner_folds + 1)
    assert_same(continued, evaluate(*keys, "tuning.trials=24", "cache=false"))


@pytest.mark.parametrize(
    ("classes", "overrides"),
    [
        (False, ["learners=[ridge,knn,svm,random_forest,xgboost]", "learner.random_forest.params.n_estimators=8"]),
        (True, ["learners=[svm,knn]", "tuning=shared", "test_predictions=fold_average"]),
        (False, ["learners=[svm]", "tuning=shared", "tuning.keep=all"]),
        (False, ["learners=[svm]", "tuning.pruner={_target_:optuna.pruners.SuccessiveHalvingPruner}"]),
        (True, ["learners=[svm]", "tuning.sampler={_target_:optuna.samplers.RandomSampler}", "tuning.select=best"]),
    ],
)
def test_a_continued_run_equals_a_fresh_one_and_begins_as_the_smaller_did(classes, overrides):
    frame = table()
    save(frame.assign(y=frame["y"] > 1) if classes else frame)
    first = evaluate(*SMALL, *overrides, "tuning.trials=3")
    evaluate(*SMALL, *overrides, "tuning.trials=9")
    continued = evaluate(*SMALL, *overrides, "tuning.trials=12")
    assert_same(continued, evaluate(*SMALL, *overrides, "tuning.trials=12", "cache=false"))
    early = continued.trials[continued.trials["trial"] < 3].reset_index(drop=True)
    pd.testing.assert_frame_equal(early.drop(columns="chosen"), first.trials.drop(columns="chosen"))
    assert len({json.dumps(json.loads(text)) for text in continued.trials["params"]}) > 9


def test_a_learner_whose_study_keeps_its_size_comes_from_the_cache():
    save()
    keys = [*SMALL, "learners=[linear,ridge]", "learner.ridge.most_trials=2"]
    evaluate(*keys, "tuning.trials=5")
    assert evaluate(*keys, "tuning.trials=9").manifest.member_fits == 0
