import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

from stacklab import StacklabError
from stacklab.core.rows import Rows
from stacklab.core.scorers import metric_from
from stacklab.core.task_folders import task_named
from stacklab.tasks.classification.decisions import Threshold, cost_metric
from stacklab.tasks.regression.task import Regression
from tests.commands import call
from tests.experiment.lab import QUICK, TUNED, evaluate, save, score, table, write

COSTS = "costs={false_positive:1,false_negative:4}"
OF_LABELS = {
    "f1": metrics.f1_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "jaccard": metrics.jaccard_score,
}


def sick_or_well(rows=160, seed=0):
    frame = table(rows, seed).drop(columns="tag")
    rng = np.random.default_rng(seed + 1)
    return frame.assign(y=np.where(rng.random(rows) < expit(2 * frame["a"] - 1.5), "sick", "well"))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("positive", ["a", "b"])
def test_metrics_of_two_classes_equal_scikit_learns(weighted, positive):
    rng = np.random.default_rng(0)
    y, proba, weight = (
        rng.integers(2, size=200),
        rng.random(200).round(2) + 0.001,
        rng.random(200) if weighted else None,
    )
    task = task_named("classification", ["a", "b"]).with_positive(positive)
    rows, both = Rows(None, y, task, weight), np.c_[1 - proba, proba]
    observed, decided = task.values(y), task.values(both.argmax(axis=1))
    expected = {name: f(observed, decided, pos_label=positive, sample_weight=weight) for name, f in OF_LABELS.items()}
    expected |= {
        "balanced_accuracy": metrics.balanced_accuracy_score(observed, decided, sample_weight=weight),
        "matthews_corrcoef": metrics.matthews_corrcoef(observed, decided, sample_weight=weight),
        "f1_macro": metrics.f1_score(observed, decided, average="macro", sample_weight=weight),
        "average_precision": metrics.average_precision_score(
            observed, both[:, task.positive_column], pos_label=positive, sample_weight=weight
        ),
    }
    assert {name: float(metric_from(name, rows).score(rows, both)) for name in expected} == pytest.approx(expected)
    _, fp, fn, _ = metrics.confusion_matrix(
        observed == positive, decided == positive, sample_weight=weight, normalize="all"
    ).ravel()
    assert cost_metric(2, 7, positive).score(rows, both) == pytest.approx(2 * fp + 7 * fn)


@pytest.mark.parametrize("weighted", [False, True])
def test_metrics_of_numbers_and_of_several_classes_equal_scikit_learns(weighted):
    rng = np.random.default_rng(0)
    y, guess, weight = *rng.uniform(1, 5, (2, 90)), rng.random(90) if weighted else None
    rows = Rows(None, y, Regression(), weight=weight)
    for name in ("median_absolute_error", "mean_absolute_percentage_error", "mean_poisson_deviance"):
        metric = metric_from(name, rows)
        assert metric.score(rows, guess[:, None]) == pytest.approx(
            getattr(metrics, name)(y, guess, sample_weight=weight)
        )
        assert not metric.higher_is_better
    y, proba = rng.integers(3, size=90), rng.dirichlet([1, 1, 1], 90)
    rows = Rows(None, y, task_named("classification", ["0", "1", "2"]), weight)
    expected = metrics.f1_score(y, proba.argmax(axis=1), average="weighted", sample_weight=weight)
    assert metric_from("f1_weighted", rows).score(rows, proba) == pytest.approx(expected)
    expected = metrics.roc_auc_score(y, proba, multi_class="ovr", average="weighted", sample_weight=weight)
    assert metric_from("roc_auc_ovr_weighted", rows).score(rows, proba) == pytest.approx(expected)


@pytest.mark.parametrize(("fp", "fn"), [(1, 1), (1, 5), (3, 1)])
def test_on_true_probabilities_the_tuned_cut_is_the_share_of_the_costs(fp, fn):
    rng = np.random.default_rng(0)
    proba = rng.random(200_000)
    rows = Rows(None, (rng.random(len(proba)) < proba).astype(int), task_named("classification", ["no", "yes"]))
    cut = Threshold(tuned_by=cost_metric(fp, fn, "yes")).choose(rows, np.c_[1 - proba, proba])
    assert cut == pytest.approx(fp / (fp + fn), abs=0.025)


def test_a_run_scores_each_method_at_its_own_threshold():
    save(sick_or_well(3000))
    result = evaluate(*QUICK, "learners=[linear,tree]", "data.positive=sick", COSTS, "metric=cost", "threshold=tuned")
    cuts = result.thresholds.set_index(["split", "method"])["threshold"]
    assert cuts[:, "linear"].mean() == pytest.approx(0.2, abs=0.06)
    for method in ("linear", "stack_greedy", "average"):
        test = result.predictions["0"].test
        flagged, sick = test[f"{method}:sick"] >= cuts["0", method], test["y"] == "sick"
        assert score(result, method, "test_cost")[0] == pytest.approx(
            ((flagged & ~sick) + 4 * (~flagged & sick)).mean()
        )


def test_spoiling_the_test_rows_targets_moves_no_threshold_screen_or_weight():
    noise = pd.DataFrame(np.random.default_rng(5).normal(size=(160, 12))).add_prefix("noise")
    frame = save(sick_or_well().join(noise))
    save(pd.DataFrame({"only": np.where(is_test := np.arange(160) % 3 == 0, "test", "train")}), "splits.csv")
    options = [
        *TUNED,
        "splits.path=splits.csv",
        "learner.ridge.screen=3",
        "metric=f1",
        "threshold=tuned",
        "cache=false",
    ]
    options.remove("splits.n=2")
    honest = evaluate(*options)
    save(frame.assign(y=frame["y"].mask(is_test, frame["y"].map({"sick": "well", "well": "sick"}))))
    spoiled = evaluate(*options)
    assert len(honest.thresholds) == 5
    pd.testing.assert_frame_equal(honest.thresholds, spoiled.thresholds, check_exact=True)
    pd.testing.assert_frame_equal(honest.weights, spoiled.weights, check_exact=True)
    pd.testing.assert_frame_equal(*(run.predictions["only"].test.drop(columns="y") for run in (honest, spoiled)))
    assert score(spoiled, "ridge", "test_f1") < score(honest, "ridge", "test_f1") - 0.3


def test_a_tuned_threshold_does_not_flatter_the_cv_score_of_noise():
    rng, scores = np.random.default_rng(0), []
    for _ in range(25):  # Any one table of noise has a pattern by chance.
        save(pd.DataFrame({"a": rng.normal(size=120), "y": rng.permutation(np.arange(120) % 2)}))
        options = ["learners=[knn]", "meta=average", "splits.n=1", "folds.k=5", "metric=accuracy", "threshold=tuned"]
        scores.append(score(evaluate(*QUICK, *options), "knn", "cv_accuracy"))
    assert np.mean(scores) < 0.53


def test_a_model_keeps_its_threshold_and_a_report_needs_none_of_the_users_code(tmp_path):
    save(sick_or_well())
    write("mine.py", "def found(observed, predicted):\n    return (observed == predicted)[observed == 'sick'].mean()\n")
    scorer = "scorer.found={_target_:mine.found,takes:label,higher_is_better:true}"
    call(*QUICK, "data.positive=sick", "threshold=0.1", scorer, "metric=found", "extra_metrics=[recall]", "output=out")
    by_metric = pd.read_csv("out/scores.csv").groupby("metric")["value"]
    assert list(by_metric.get_group("test_found")) == pytest.approx(list(by_metric.get_group("test_recall")))
    call("fit", "latest")
    (tmp_path / "mine.py").unlink()
    call("predict", "latest", "table.csv", "-o", "new.csv")
    new = pd.read_csv("new.csv")
    assert new["proba:sick"].between(0.1, 0.5).any()
    assert list(new["prediction"] == "sick") == list(new["proba:sick"] >= 0.1)
    call("report", "latest")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Threshold: 0.1. At or above it" in page
    assert "found" in call("compare").stdout


def test_a_rare_class_gets_precision_against_recall():
    from stacklab.report.page import render_report

    frame = sick_or_well(300)
    save(frame.assign(y=frame["y"].mask(frame["a"] < 0.8, "well")))
    assert "Precision and recall" in render_report(evaluate(*QUICK, "data.positive=sick"))


def test_editing_a_metric_misses_the_cache_only_where_it_steers():
    save()
    scorer = "scorer.mine={_target_:mine.error,takes:value,higher_is_better:false}"
    fits = []
    for power in (1, 20):
        write("mine.py", f"def error(observed, predicted):\n    return (abs(observed - predicted) ** {power}).mean()\n")
        fits.append(
            [evaluate(*TUNED, scorer, use).manifest.member_fits for use in ("metric=mine", "extra_metrics=mine")]
        )
    assert fits == [[12, 12], [12, 0]]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["threshold=tuned"], "needs something that a threshold changes"),
        (["threshold=1.5"], "give a probability"),
        (["metric=cost"], "needs costs"),
        (["metric=f2"], "f1"),
        (["data.positive=ill"], "sick"),
        (["metric=median_absolute_error"], "cannot score this target"),
        (["data.target=b", "threshold=0.3"], "two classes"),
    ],
)
def test_mistakes_are_named_before_any_fit(overrides, message):
    save(sick_or_well())
    with pytest.raises(StacklabError, match=message):
        evaluate(*QUICK, *overrides)
