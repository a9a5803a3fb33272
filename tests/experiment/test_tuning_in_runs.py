"""What a run's tables and output say of its tuning, and faults of members that only a run shows."""

import json
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import cpu_count
from sklearn.linear_model import LinearRegression
from sklearn.svm import SVR

from stacklab import StacklabError, StacklabWarning
from stacklab.learners.estimators.kernels import LeastSquaresSvmRegressor
from stacklab.report.page import render_report
from stacklab.storage.results import read_result
from stacklab.tracking.location import locate
from stacklab.tracking.models import load_model
from stacklab.tracking.runs import find_run
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.experiment.lab import QUICK, SMALL, TUNED, evaluate, job, save, table, write

pytestmark = pytest.mark.usefixtures("blank_reports")

TREES = [
    *SMALL,
    "learners=[xgboost,random_forest]",
    "tuning.trials=8",
    "splits.n=1",
    "learner.random_forest.params.n_estimators=20",
]
STUDY = ["split", "learner", "fold"]


def test_select_best_chooses_the_lowest_complete_trial_and_the_tables_keep_scored_and_fitted_apart():
    save()
    result = evaluate(*TREES, "tuning.select=best", "tuning.pruner={_target_:optuna.pruners.NopPruner}")
    assert set(result.trials["state"]) == {"complete"}
    for _, study in result.trials.groupby(STUDY):
        assert study.loc[study["chosen"], "value"].tolist() == [study["value"].min()]
    scored = result.trials.query("chosen and fold == 'refit'").set_index("learner")["params"].map(json.loads)
    fitted = result.members.set_index("learner")["params"].map(json.loads)
    assert (scored["random_forest"]["n_estimators"], fitted["random_forest"]["n_estimators"]) == (6, 20)
    assert scored["xgboost"]["max_depth"] == fitted["xgboost"]["max_depth"]
    assert fitted["xgboost"]["learning_rate"] < scored["xgboost"]["learning_rate"] == 0.25


def test_the_terminal_and_the_report_count_kept_starts_and_warn_of_edges():
    save()
    narrow = [*SMALL, "learners=[svm,ridge]", "tuning.trials=6", "learner.svm.margin=99", "splits.n=1"]
    narrow += ["learner.ridge.space.alpha={low:400,high:401,step:1,log:false}"]
    printed = " ".join(call(*narrow, "output=out").stdout.split())
    for text in (printed, render_report(read_result(Path("out")))):
        assert "Tuning kept svm's default settings in 3 of 3 searches" in unescape(text)
        assert "alpha at the low end of its range in 3 of 3 searches" in text
        assert "learner.ridge.space.alpha.low" in text


def test_a_sampler_is_named_with_its_arguments():
    save()
    grid = "tuning.sampler={_target_:optuna.samplers.GridSampler,search_space:{alpha:[1.0,10.0]}}"
    trials = evaluate(*TUNED, "learners=[ridge]", grid).trials
    assert set(trials.groupby(STUDY)["params"].apply(frozenset)) == {frozenset({'{"alpha": 1.0}', '{"alpha": 10.0}'})}


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("pruner={_target_:optuna.samplers.RandomSampler}", "no pruner of Optuna's"),
        ("pruner={n_startup_trials:3}", "needs a _target_"),
        ("pruner={_target_:optuna.pruners.MedianPruner,n_startup:3}", "Did you mean 'n_startup_trials'"),
        ("pruner={_target_:optuna.pruners.PercentilePruner,percentile:150}", "between 0 and 100"),
        ("select=lowest", "'best' or 'margin'"),
    ],
)
def test_a_mistake_in_the_tuning_is_refused_before_any_fit(override, cause):
    save()
    with pytest.raises(StacklabError, match=cause):
        job(*TUNED, f"tuning.{override}")


def test_a_list_reaches_a_class_that_wants_a_tuple():
    save()
    scaler = "[scale,{_target_:sklearn.preprocessing.RobustScaler,quantile_range:[10,90]}]"
    steps = f"[{scaler},[model,{{_target_:sklearn.linear_model.Ridge}}]]"
    own = f"learner.own={{regression:{{_target_:sklearn.pipeline.Pipeline,steps:{steps}}}}}"
    assert evaluate(*QUICK, own, "learners=[own]").failures.empty


ODD = """
import sys
import numpy as np

class Odd:
    def __init__(self, fault):
        self.fault = fault

    def fit(self, X, y):
        self.rows = len(y)
        return sys.exit(0) if self.fault == "exits" else self

    def predict(self, X):
        if self.fault == "contrary":
            return -2 * X[:, 1] - X[:, 2] ** 2
        return np.ones(len(X) - 1 if self.fault == "short" else (len(X), 1 + (self.rows > 30)))
"""


@pytest.mark.parametrize(
    ("fault", "cause"), [("exits", "sys.exit"), ("short", "predictions for"), ("wavers", "columns")]
)
def test_a_faulty_member_is_named_and_the_run_goes_on(fault, cause):
    save()
    write("odd.py", ODD)
    result = evaluate(*QUICK, f"learner.odd={{regression:{{_target_:odd.Odd,fault:{fault}}}}}", "learners=[odd,ridge]")
    assert set(result.members["member"]) == {"ridge"}
    assert cause in result.failures["message"][0]


def test_weights_that_are_all_zero_are_a_warning_that_the_result_keeps():
    save()
    write("odd.py", ODD)
    with pytest.warns(StacklabWarning, match="On 2 of 2 splits, stack_nnls: Every member got a weight of zero"):
        result = evaluate(*QUICK, "learner.odd={regression:{_target_:odd.Odd,fault:contrary}}", "learners=[odd]")
    assert "weight of zero" in result.manifest.warnings[0]


def shipped_estimator(*overrides, fit=()):
    call(*QUICK, "learners=[svm]", *overrides)
    call("fit", "latest", *fit)
    store = open_store(locate(None))
    return load_model(store, find_run(store, "latest")).stack.layers[0].fits[0][0][0].estimator


def test_the_model_is_exact_or_approximate_as_the_scored_one_was():
    save()
    save(table(120), "more.csv")
    assert type(shipped_estimator("learner.svm.large.above_rows=50", fit=["data.path=more.csv"])) is SVR
    approximate = shipped_estimator("learner.svm.large.above_rows=40", "learner.svm.regression.C=7")
    assert (type(approximate), approximate.C) == (LeastSquaresSvmRegressor, 7)


@pytest.mark.parametrize(
    "change", ["regression.kernel=linear", "params.kernel=linear", "space.kernel.choices=[linear]"]
)
def test_an_approximation_never_stands_for_another_kernel(change):
    save()
    overrides = [*TUNED, "learners=[svm]", f"learner.svm.{change}"]
    with pytest.warns(StacklabWarning, match="'svm' stays exact above 20 training rows.*lacks kernel"):
        above = evaluate(*overrides, "learner.svm.large.above_rows=20")
    pd.testing.assert_frame_equal(above.scores, evaluate(*overrides).scores)


def test_a_users_class_under_large_is_saved_with_the_model():
    save()
    write("odd.py", ODD)
    large = "learner.svm.large={above_rows:20,regression:{_target_:odd.Odd,fault:contrary}}"
    with pytest.warns(StacklabWarning, match="approximation"):
        assert "Odd" in [target.__name__ for target in job(*QUICK, "learners=[svm]", large).experiment.targets]
    assert np.isfinite(shipped_estimator(large).rows)


def test_a_model_keeps_only_the_members_that_have_weight():
    frame = save()
    call(*QUICK, "learners=[mean,linear,knn]", "meta=greedy", "meta_learner.greedy.steps=1")
    call("fit", "latest")
    store = open_store(locate(None))
    model = load_model(store, find_run(store, "latest"))
    [layer] = model.stack.layers
    assert (len(layer.fits), list(layer.idle)) == (1, [0, 2])
    X = frame[list(model.schema.inputs)]
    assert model.predict(frame)["prediction"].to_numpy() == pytest.approx(
        LinearRegression().fit(X, frame["y"]).predict(X)
    )


def test_threads_change_no_prediction():
    save()
    boosters = ["learner.lightgbm.early_stopping=null", "learner.lightgbm.params.n_estimators=300"]
    call(*QUICK, "learners=[linear,xgboost,lightgbm,gaussian_process]", *boosters, "meta=average")
    call("fit", "latest")
    store = open_store(locate(None))
    model, rows = load_model(store, find_run(store, "latest")), table(9001, seed=1)
    assert model.threads == cpu_count()
    pd.testing.assert_frame_equal(*(replace(model, threads=count).predict(rows) for count in (1, 3)), rtol=1e-10)
