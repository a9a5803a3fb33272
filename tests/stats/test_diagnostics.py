from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix

from stacklab.report.risk_figures import calibration_figure
from stacklab.stats import diagnostics
from stacklab.stats.weights import learner_weights, mean_learner_weights
from stacklab.storage.tables import COLUMNS
from stacklab.tasks.classification import diagnostics as of_classes
from tests.stats.synthetic import full_result


def with_class_weights(rows):
    result = full_result(["a", "b"], n_splits=1, classes=["x", "y:1", "z"])
    table = [("0", "stack_nnls", *row) for row in rows]
    return replace(result, weights=pd.DataFrame(table, columns=[*COLUMNS["weights"], "class"]))


def test_a_learners_weight_is_summed_over_its_members_and_zero_where_it_failed():
    result = full_result(["a", "b"], n_splits=2, members_each=3, failing=[("b", "1")])
    own = result.weights.query("method == 'stack_nnls' and split == '0'")
    weights = learner_weights(result).set_index(["split", "learner"])["weight"]
    assert weights["0", "b"] == pytest.approx(own.loc[own["member"].str.startswith("b"), "weight"].sum())
    assert dict(weights["1"]) == pytest.approx({"a": 1, "b": 0})


def test_a_weight_per_class_is_averaged():
    result = with_class_weights([("a", 0.3, "x"), ("a", 0.6, "y:1"), ("a", 0.9, "z"), ("b", 0.1, "x"), ("b", 0.1, "z")])
    assert dict(mean_learner_weights(result)) == pytest.approx({"a": 0.6, "b": 0.1})


def test_multinomial_weights_count_each_class_for_itself():
    labels = ["x", "y:1", "z"]
    rows = [
        (f"{member}:{given}", size if given == label else -size / 2, label)
        for label in labels
        for member, size in [("a", 2.0), ("b", 0.5)]
        for given in labels
    ]
    result = with_class_weights([*rows, ("(intercept)", 7.0, "x"), ("a feature", 9.0, "x")])
    assert dict(mean_learner_weights(result)) == pytest.approx({"a": 2, "b": 0.5})


def test_residual_correlations_are_averaged_over_the_splits_that_have_both():
    result = full_result(["a", "b", "c"], n_splits=3, failing=[("b", "0")])
    tables = [result.predictions[split].oof for split in "12"]
    expected = np.mean([np.corrcoef(oof["y"] - oof["a"], oof["y"] - oof["b"])[0, 1] for oof in tables])
    found = diagnostics.mean_residual_correlation(result)
    assert (found.loc["a", "b"], found.loc["b", "a"]) == pytest.approx((expected, expected))


def test_of_many_members_every_learner_is_among_those_correlated():
    found = diagnostics.leading_residual_correlation(full_result(["a", "b", "c"], n_splits=1, members_each=30), "0", 4)
    assert len(found) == 4
    assert {name[0] for name in found.index} == {"a", "b", "c"}


def test_calibration_matches_scikit_learn():
    targets, proba = diagnostics.pooled_test_predictions(full_result(["a", "b"], classes=["no", "yes"]), "stack_nnls")
    observed, predicted = calibration_curve(targets[:, 1], proba[:, 1], n_bins=10, strategy="quantile")
    curve = of_classes.calibration(targets, proba)
    assert ((curve["low"] <= curve["observed"] + 1e-12) & (curve["observed"] <= curve["high"] + 1e-12)).all()
    np.testing.assert_allclose(curve[["predicted", "observed"]], np.column_stack([predicted, observed]))


def test_the_calibration_figure_draws_each_bins_interval():
    proba, happened = np.repeat([0.2, 0.7], 50), np.r_[np.arange(50) < 12, np.arange(50) < 30]
    curve = of_classes.calibration(np.column_stack([~happened, happened]), np.column_stack([1 - proba, proba]))
    [bars] = calibration_figure("stack_nnls", "predicted", "observed", curve).axes[0].collections
    wilson = [binomtest(count, 50).proportion_ci(method="wilson") for count in (12, 30)]
    np.testing.assert_allclose([bar[:, 1] for bar in bars.get_segments()], wilson, rtol=1e-4)


def test_confusion_matches_scikit_learn():
    classes = ["x", "y", "z"]
    result = full_result(["a", "b"], n_splits=1, classes=classes)
    test = result.predictions["0"].test
    predicted = np.array(classes)[test.filter(like="stack_nnls").to_numpy().argmax(axis=1)]
    found = of_classes.confusion(result, "stack_nnls")
    np.testing.assert_allclose(found, confusion_matrix(test["y"], predicted))


@pytest.mark.parametrize(("metric", "best"), [("rmse", [5, 5, 4, 4]), ("r2", [5, 5, 5, 6])])
def test_tuning_progress_is_the_best_completed_trial_so_far(metric, best):
    outcomes = [("complete", 5), ("pruned", 1), ("complete", 4), ("complete", 6)]
    rows = [("0", "a", "0", trial, *outcome, "{}", 0.1, False) for trial, outcome in enumerate(outcomes)]
    result = replace(
        full_result(["a"], n_splits=1, metric=metric), trials=pd.DataFrame(rows, columns=COLUMNS["trials"])
    )
    assert list(diagnostics.tuning_progress(result)["a"].iloc[:, 0]) == best
