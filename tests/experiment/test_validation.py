"""A second file to test on, the scores in subgroups, and the figures of calibration."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import mean_squared_error, roc_auc_score

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.report.validation import subgroup_table
from stacklab.stats.risks import net_benefit, wilson_interval
from tests.commands import call
from tests.experiment.lab import evaluate, job, save, score
from tests.tasks.cohorts import cohort

FILES = ["data.path=table.csv", "data.target=y", "data.test=other.csv", "folds.k=2", "n_jobs=1"]
QUICK = [*FILES, "learners=[linear,mean]", "tuning=none"]
TASKS = {
    "regression": ["learners=[ridge,knn]"],
    "classification": ["learners=[ridge,knn]", "threshold=tuned", "metric=f1"],
    "quantile": ["data.quantiles=[0.2,0.8]", "learners=[linear,mean]"],
    "survival": ["data.event=status", "learners=[cox,ridge]"],
}


def table(task="regression", rows=120, seed=0, shift=0.0):
    frame = cohort(rows, seed, shift).rename(columns={"time": "y"})
    if task == "survival":
        return frame
    y = frame["a"] + np.random.default_rng(seed + 100).normal(size=rows)
    return frame.drop(columns="status").assign(y=np.where(y > 0, "ill", "well") if task == "classification" else y)


def two_files(task="regression", rows=80, shift=0.0):
    return save(table(task)), save(table(task, rows, seed=1, shift=shift), "other.csv")


@pytest.mark.parametrize("task", TASKS)
def test_the_targets_of_the_test_file_change_no_prediction(task):
    _, other = two_files(task)
    before = evaluate(*FILES, *TASKS[task], "tuning.trials=2")
    save(table(task, 80, seed=2).assign(a=other["a"], b=other["b"]), "other.csv")
    after = evaluate(*FILES, *TASKS[task], "tuning.trials=2")
    ours, theirs = (each.predictions["external"].test.filter(regex="^(stack|select|ave)") for each in (before, after))
    pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    assert before.splits.to_numpy().tolist() == [["external", 120, 80]]
    assert before.manifest.split_fingerprints != after.manifest.split_fingerprints
    tested = before.summary[before.summary["metric"].str.startswith("test_")]
    assert ((tested["ci_low"] <= tested["mean"]) & (tested["mean"] <= tested["ci_high"])).all()


def test_the_scores_and_the_model_are_those_of_a_fit_on_the_first_file_alone():
    train, other = two_files(shift=1.0)
    messy = other.assign(b=other["b"].str.upper(), note="x").rename(columns={"a": "A"})[["note", "y", "b", "A"]]
    messy.to_csv("other.csv", index=False, sep=";", decimal=",")
    printed = call(*FILES, "learners=[linear]", "meta=average", "output=out").stdout
    X, new = (np.c_[each["a"], each["b"] == "v"] for each in (train, other))
    expected = LinearRegression().fit(X, train["y"]).predict(new)
    test = pd.read_parquet("out/splits/external/test.parquet")
    assert_allclose(test[["row", "y", "linear"]], np.c_[np.arange(80), other["y"], expected])
    assert "It differs much in a: the mean is 0.9" in printed
    assert "How the test file differs" in Path("out/report.html").read_text("utf-8")

    assert "on 120 rows" in call("fit", "latest").stdout
    call("predict", "latest", "other.csv", "-o", "predicted.csv")
    assert_allclose(pd.read_csv("predicted.csv")["prediction"], expected)
    call("export", "latest", "-o", "paper")
    Path("other.csv").unlink()
    call("rerun", "paper", "--check")


def test_classes_are_matched_by_name_and_an_unknown_one_is_refused():
    _, other = two_files("classification")
    expected = score(evaluate(*QUICK), "linear", "test_log_loss")
    save(other.assign(y=other["y"].map({"ill": "ill", "well": "Well"})), "other.csv")
    assert score(evaluate(*QUICK), "linear", "test_log_loss") == expected
    save(other.assign(y=other["y"].replace("well", "fine")), "other.csv")
    with pytest.raises(StacklabError, match=r"data\.test: The class 'fine' is none of ill, well"):
        job(*QUICK)


@pytest.mark.parametrize(
    ("dropped", "overrides", "message"),
    [
        ("y", [], "data.test: other.csv has no column 'y', so it cannot be scored"),
        ("a", [], "data.test: other.csv lacks columns that the model needs: 'a'"),
        ([], ["splits=kfold"], "splits=kfold must go"),
        ([], ["data.test=null", "splits=external"], "needs data.test"),
        ([], ["data.subgroups=[c]"], "data.subgroups: other.csv has no column 'c'"),
    ],
)
def test_mistakes(dropped, overrides, message):
    save(two_files()[1].drop(columns=dropped), "other.csv")
    with pytest.raises(StacklabError, match=message):
        job(*[each for each in QUICK if each.partition("=")[0] + "=null" not in overrides], *overrides)


def test_each_file_has_its_own_weights():
    train, other = two_files()
    save(train.assign(w=np.arange(120) % 2 + 1))
    save(other := other.assign(w=np.arange(80) % 3), "other.csv")
    result = evaluate(*QUICK, "data.weight=w")
    files = result.predictions["external"]
    expected = mean_squared_error(other["y"], files.test["linear"], sample_weight=other["w"])
    assert score(result, "linear", "test_mse") == pytest.approx(expected)
    assert files.weights_of(files.test["row"], of_test=True).tolist() == other["w"].tolist()
    assert files.weights_of(files.oof["row"]).tolist() == [1, 2] * 60


def test_training_rows_in_the_test_file_are_pointed_out():
    train, other = two_files()
    save(pd.concat([other, train[:20]]), "other.csv")
    with pytest.warns(StacklabWarning, match=r"20\.0% of the rows of data\.test are copies"):
        job(*QUICK)


def test_only_columns_that_differ_much_are_named():
    rng = np.random.default_rng(0)
    train, other = (table(rows=400, seed=seed) for seed in (0, 1))
    save(train.assign(wide=rng.normal(size=400), gappy=rng.normal(size=400), kind=rng.choice(["p", "q"], 400)))
    gappy = np.where(np.arange(400) % 2, rng.normal(size=400), np.nan)
    save(other.assign(wide=rng.normal(0, 3, 400), gappy=gappy, kind=["p"] * 360 + ["q"] * 40), "other.csv")
    wide, gaps, kind = job(*QUICK).experiment.dataset.second_file.differences
    assert wide.startswith("wide: the middle 80% run from -")
    assert gaps == "gappy: 50% are gaps, against 0% in training"
    assert kind.startswith("kind: 10% are q, against ")


def test_the_interval_of_one_split_is_scipys_bootstrap():
    two_files(rows=400)
    result = evaluate(*QUICK, "metric=mse")
    test = result.predictions["external"].test
    theirs = stats.bootstrap([(test["y"] - test["linear"]) ** 2], np.mean, method="percentile", rng=0)
    ours = result.summary.query("method == 'linear' and metric == 'test_mse'")[["ci_low", "ci_high"]]
    assert_allclose(ours.iloc[0], theirs.confidence_interval, atol=0.3 * theirs.standard_error)


def test_the_scores_of_subgroups_are_scikit_learns_and_a_tiny_one_is_marked():
    frame = table("classification", 300)
    frame["site"] = np.where(np.arange(300) < 3, None, np.where(frame["a"] > 0.3, "=north", "south"))
    frame.loc[:2, "y"] = "ill"
    save(frame)
    keys = [each for each in QUICK if "data.test" not in each]
    result = evaluate(*keys, "data.subgroups=[site,a]", "data.drop=[site]", "splits=kfold", "splits.n=2")
    assert list(result.subgroups) == ["split", "method", "column", "level", "n", "metric", "value"]
    scores = result.subgroups.query("split == '0' and method == 'linear' and metric == 'test_roc_auc'")
    test = result.predictions["0"].test.join(frame["site"], on="row").query("site == 'south'")
    [south] = scores.query("level == 'south'").itertuples()
    assert (south.n, south.value) == (len(test), pytest.approx(roc_auc_score(test["y"], test["linear:well"])))
    assert scores.groupby("column")["n"].agg(["sum", "size"]).to_numpy().tolist() == [[150, 4], [150, 3]]
    shown = subgroup_table(result)
    [gap] = [row for row in shown.rows if row[1] == "(gap)"]
    assert gap[shown.header.index("ROC AUC")] == "too few"


def test_subgroups_are_stored_shown_and_hidden_in_an_export_without_data():
    save(two_files()[1].assign(ward=["=A1", "<b>"] * 40), "other.csv")
    assert "=A1" in call(*QUICK, "data.subgroups=ward", "output=out").stdout
    assert '<td class="text">&lt;b&gt;</td>' in Path("out/report.html").read_text("utf-8")
    assert set(pd.read_csv("out/subgroups.csv")["level"]) == {"'=A1", "<b>"}
    call("export", "latest", "--no-data", "-o", "paper")
    assert not [file for file in Path("paper").rglob("*.*") if b"=A1" in file.read_bytes()]


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_the_figures_of_calibration_are_scikit_learns_with_weights(task):
    train, other = two_files(task, rows=200, shift=0.5)
    save(train.assign(w=1))
    save(other := other.assign(w=np.arange(200) % 3), "other.csv")
    result = evaluate(*QUICK, "data.weight=w", "extra_metrics=[calibration_slope,observed_over_expected]")
    test = result.predictions["external"].test
    if task == "regression":
        y, predicted = test["y"], test["linear"]
        line = LinearRegression().fit(predicted.to_frame(), y, other["w"])
    else:
        y, predicted = test["y"] == "well", test["linear:well"]
        line = LogisticRegression(C=np.inf, tol=1e-10).fit(
            np.log(predicted / (1 - predicted)).to_frame(), y, other["w"]
        )
    assert score(result, "linear", "test_calibration_slope") == pytest.approx(line.coef_.item(), abs=1e-5)
    assert score(result, "linear", "test_observed_over_expected") == pytest.approx(y @ other.w / (predicted @ other.w))
    assert np.isnan(score(result, "mean", "test_calibration_slope"))


def test_they_rank_nothing_and_need_two_classes():
    train, _ = two_files()
    with pytest.raises(StacklabError, match="only reported"):
        job(*QUICK, "metric=calibration_slope")
    save(train.assign(y=list("pqr") * 40))
    with pytest.raises(StacklabError, match="is for numbers, two classes or survival, and this is 3 classes"):
        job(*[each for each in QUICK if "data.test" not in each], "extra_metrics=[calibration_slope]")


def test_net_benefit_and_wilsons_interval_follow_their_definitions():
    has_event, risks, weights = np.array([1, 0, 1, 0]), np.array([0.9, 0.5, 0.2, 0.1]), np.array([1.0, 2, 3, 4])
    assert_allclose(net_benefit(has_event, risks, weights, np.array([0.2, 0.5, 0.95])), [0.35, -0.1, 0])
    assert_allclose(wilson_interval(7 / 20, 20), stats.binomtest(7, 20).proportion_ci(method="wilson"))
