"""Survival through the whole product, from the file to a model's predictions."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from stacklab import StacklabError
from tests.commands import call
from tests.data.samples import load, save
from tests.experiment.lab import evaluate, job, score
from tests.tasks.cohorts import COHORT, QUICK, cohort, crossing, true_risks


def read(frame, **settings):
    return load(save(frame), "time", **{"event": "status", **settings})


def with_status(censored, event):
    frame = cohort()
    return frame.assign(status=np.where(frame["status"], event, censored))


@pytest.mark.parametrize(
    ("censored", "event", "positive"),
    [
        *((*words, None) for words in [("FALSE", "TRUE"), ("no", "Yes"), ("Alive", "dead"), ("0.0", "1.0")]),
        *[("1", "2", "2"), ("1", "0", "0"), ("stayed", "Left", "left")],
    ],
)
def test_the_event_is_found_however_it_is_written(censored, event, positive):
    dataset = read(with_status(censored, event), positive=positive)
    assert dataset.rows.fingerprint == read(cohort()).rows.fingerprint
    assert list(dataset.rows.X) == ["a", "b"]


def test_the_horizons_are_the_quartiles_of_the_events_and_are_kept_in_the_config():
    frame = cohort()
    dataset = read(frame)
    assert_allclose(
        dataset.settings.horizon, frame.query("status == 1")["time"].quantile([0.25, 0.5, 0.75]), rtol=0.005
    )
    assert read(frame, horizon=[1, 0.5]).rows.task.columns("risk") == ["risk:0.5", "risk:1"]


def changed(column, row, value, frame=None):
    frame = (cohort() if frame is None else frame).astype({column: object})
    frame.loc[row, column] = value
    return frame


@pytest.mark.parametrize(
    ("frame", "settings", "message"),
    [
        (with_status(1, 2), {}, "holds 1 and 2, which does not show which is the event.*data.positive=2"),
        (with_status("yes", "dead"), {}, "does not show which"),
        (with_status(1, 2), {"positive": "3"}, "Unknown event"),
        (changed("status", 7, 2), {}, "has 3 values.*'2' in line 9"),
        (with_status("", "x"), {}, "If an empty cell means censored"),
        (with_status(0, 0), {}, "has no events"),
        (changed("time", 4, -2), {}, "cannot be negative.*'-2' in line 6"),
        (cohort(), {"horizon": 50}, "too late: the longest follow-up is"),
        (cohort(), {"horizon": np.sort(cohort()["time"])[-3]}, "only 3 rows reach it"),
        (cohort(), {"horizon": 1e-6}, "before the first event"),
        (cohort(), {"horizon": 0}, "greater than 0"),
        (cohort(), {"event": "time"}, "which is the target"),
        (cohort(), {"event": "statis"}, "no column 'statis'"),
        (cohort(), {"event": None, "horizon": 1}, "needs data.event"),
        (cohort(), {"event": None, "task": "survival"}, "needs data.event"),
        (cohort(), {"task": "regression"}, "data.event is for data.task=survival"),
        (cohort().assign(time=pd.date_range("2020", periods=200)), {}, "holds dates"),
    ],
)
def test_a_target_that_cannot_be_used_gets_its_cause(frame, settings, message):
    with pytest.raises(StacklabError, match=message):
        read(frame, **settings)


def test_a_line_of_totals_and_rows_without_an_event_are_left_out():
    frame = cohort()
    total = pd.DataFrame([{"b": "Total", **frame.sum(numeric_only=True).round(4)}])
    assert read(pd.concat([frame, total])).rows.fingerprint == read(frame).rows.fingerprint
    dataset = read(changed("status", 3, "NA"))
    assert 3 not in dataset.row_numbers
    assert "1 with no target dropped" in dataset.description


def test_a_copy_of_the_time_or_of_the_event_is_no_feature():
    frame = cohort()
    frame = frame.assign(days=frame["time"] * 365.25, outcome=frame["status"].map({0: "well", 1: "ill"}))
    assert list(read(frame).rows.X) == ["a", "b"]


def test_it_goes_from_a_run_to_a_model_a_comparison_and_an_export():
    frame = cohort(300)
    save(frame.assign(w=np.arange(300) % 3, site=np.arange(300) // 5), "cohort.csv")
    keys = ["data.horizon=[0.5,1]", "data.weight=w", "data.groups=site", "tuning.trials=2", "splits.n=2", "folds.k=2"]
    learners = ["learners=[cox,xgboost,lightgbm,random_forest]", "learner.random_forest.params.n_estimators=5"]
    assert "test Brier score" in call(*COHORT, *keys, *learners, "meta=[average,simplex]", "output=out").stdout
    assert pd.read_csv("out/failures.csv").empty
    test = pd.read_parquet("out/splits/0/test.parquet")
    assert_array_equal(test[["y", "event"]], frame.loc[test["row"], ["time", "status"]])
    assert {"stack_simplex:0.5", "cox:1"} <= set(test)
    page = Path("out/report.html").read_text("utf-8")
    assert all(f"<h2>{title}" in page for title in ("Predicted risks against Kap", "Calibration", "Decision curve"))

    call("fit", "latest")
    call("predict", "latest", save(new := cohort(50, seed=1), "new.csv"), "-o", "predicted.csv")
    predicted = pd.read_csv("predicted.csv")
    assert list(predicted) == ["risk:0.5", "risk:1"]
    assert np.abs(predicted - true_risks(new, [0.5, 1])).to_numpy().mean() < 0.1

    call(*COHORT, *keys, "learners=[cox,mean]", "name=plain")
    assert "Brier score" in call("compare", "--experiment", "stacklab").stdout
    call("export", "plain", "-o", "paper")
    call("rerun", "paper", "--check")


def test_dask_gives_the_local_scores_on_a_second_file(blank_reports):
    save(cohort(), "cohort.csv")
    save(cohort(80, seed=1), "other.csv")
    keys = [*COHORT, "data.test=other.csv", "learners=[cox,ridge]", "tuning.trials=2", "folds.k=2", "cache=false"]
    call(*keys, "output=local")
    call(*keys, "executor=dask", "output=remote")
    assert Path("local/scores.csv").read_bytes() == Path("remote/scores.csv").read_bytes()


def test_runs_at_other_horizons_are_of_other_tables():
    save(cohort(), "cohort.csv")
    early, late = (job(*QUICK, f"data.horizon={horizon}").experiment for horizon in (0.5, 1))
    assert early.splits[0].fingerprint != late.splits[0].fingerprint


def test_splits_and_folds_are_stratified_by_the_event():
    frame = cohort(200).assign(status=np.arange(200) % 10 == 0)
    save(frame, "cohort.csv")
    for data in job(*QUICK, "folds.k=7", "data.horizon=1").experiment.split_data():
        events = frame["status"].to_numpy()[data.train]
        assert [events[held].sum() for _, held in data.folds] == [2] * 7


def test_the_best_recipe_has_members_for_survival_and_keeps_a_budget():
    save(cohort(), "cohort.csv")
    result = evaluate(*COHORT, "experiment=best", "splits.n=1", "folds.k=2", "budget=2")
    assert result.failures.empty
    assert {"cox", "proportional_forest"} <= set(result.members["learner"])
    assert score(result, "stack_pool", "test_c_index") > 0.65


@pytest.mark.parametrize("tuning", ["nested", "shared"])
def test_the_outcomes_of_test_rows_change_no_prediction(tuning):
    frame = cohort(120).assign(b=np.arange(120) % 12).astype({"b": str})
    is_test = np.arange(120) % 3 == 0
    save(pd.DataFrame({"one": np.where(is_test, "test", "train")}), "splits.csv")
    keys = ["data.horizon=0.5", "data.categorical=[b]", "splits.path=splits.csv", "folds.k=2", "tuning.trials=2"]
    keys += ["learners=[cox,lightgbm,random_forest]", "learner.cox.preprocess=target", f"tuning={tuning}"]

    def predicted(table):
        save(table, "cohort.csv")
        result = evaluate(*COHORT, *keys, "learner.random_forest.params.n_estimators=5")
        return result.predictions["one"].test.drop(columns=["y", "event"])

    other = frame.copy()
    other.loc[is_test, ["time", "status"]] = cohort(40, seed=5)[["time", "status"]].to_numpy()
    pd.testing.assert_frame_equal(predicted(frame), predicted(other), check_exact=True)


def test_nothing_is_found_in_noise_whose_rows_of_features_repeat():
    features, outcomes = cohort(150, seed=1)[["a", "b"]], cohort(600, seed=2)[["time", "status"]]
    save(pd.concat([features] * 4, ignore_index=True).join(outcomes), "cohort.csv")
    members = "learners=[cox,proportional_forest,shallow_lightgbm,engineered_lightgbm]"
    result = evaluate(*COHORT, "experiment=best", members, "splits.n=1", "folds.k=4")
    assert abs(score(result, "stack_pool", "test_c_index") - 0.5) < 0.07
    assert score(result, "stack_pool", "cv_c_index") < 0.55


def test_the_default_stack_finds_the_true_risks_where_hazards_cross():
    horizons = [0.3, 0.8, 1.5]
    frame, truth = crossing(3000, horizons, seed=0)
    assert frame["status"].mean() == pytest.approx(0.6, abs=0.02)
    save(frame, "cohort.csv")
    [files] = evaluate(*COHORT, "data.horizon=[0.3,0.8,1.5]", "splits.n=1").predictions.values()

    def error(method):
        return np.abs(files.test.filter(like=f"{method}:").to_numpy() - truth[files.test["row"]]).mean()

    assert error("stack_simplex") < 0.05 < error("cox")
