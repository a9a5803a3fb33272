"""A report's figures count each row by its weight."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix

from stacklab.report.task_figures import task_sections
from stacklab.stats import diagnostics
from stacklab.storage.results import read_result
from stacklab.storage.tables import SplitPredictions
from stacklab.tasks.classification import diagnostics as of_classes
from tests.commands import call
from tests.experiment.lab import QUICK, save, table
from tests.stats.synthetic import full_result


def weighted_and_repeated(result):
    """A result with whole weights, and one that has each row as often as it weighs."""
    files, weights = result.predictions["0"], np.random.default_rng(0).integers(0, 3, 400) ** 2
    repeated = (frame.loc[frame.index.repeat(weights[frame["row"]])] for frame in files.tables.values())
    row_weights = pd.DataFrame({"row": range(400), "weight": weights})
    versions = replace(files, row_weights=row_weights), SplitPredictions(*repeated)
    return [replace(result, predictions={"0": version}) for version in versions]


def test_a_weight_counts_as_that_many_rows():
    weighted, repeated = weighted_and_repeated(full_result(["a", "b"], n_splits=1, n_test=400, classes=["no", "yes"]))
    curves = [dict(task_sections(each))["Calibration"].figures[0].axes[0].lines[-1] for each in (weighted, repeated)]
    np.testing.assert_allclose(*(curve.get_xydata() for curve in curves))
    np.testing.assert_allclose(*(diagnostics.mean_residual_correlation(each) for each in (weighted, repeated)))
    recalls = []
    for result in (weighted, repeated):
        targets, proba = diagnostics.pooled_test_predictions(result, "a")
        recalls.append(
            of_classes.precision_and_recall(targets[:, 1], proba[:, 1], diagnostics.pooled_test_weights(result, "a"))
        )
    np.testing.assert_allclose(*recalls)


@pytest.mark.parametrize("task", ["classification", "regression", "quantile"])
def test_a_run_stores_its_weights_for_its_report(task):
    frame = table(80).assign(w=np.tile([0, 0.5, 1, 4], 20))
    frame = save(frame.assign(y=frame["y"] > table(80, seed=1)["y"]) if task == "classification" else frame)
    levels = ["data.quantiles=[0.2,0.8]"] * (task == "quantile")
    call(*QUICK, *levels, "learners=linear", "splits.n=1", "data.weight=w", "output=out")
    assert "Rows count by their weights" in Path("out/report.html").read_text("utf-8")
    result = read_result(Path("out"))
    test, method = result.predictions["0"].test, result.manifest.headline
    weights = frame["w"][test["row"]].to_numpy()
    np.testing.assert_array_equal(diagnostics.pooled_test_weights(result, method), weights[weights > 0])
    if task == "classification":
        predicted = test[result.task.columns(method)].to_numpy().argmax(axis=1)
        expected = confusion_matrix(frame["y"][test["row"]], predicted.astype(bool), sample_weight=weights)
        np.testing.assert_allclose(of_classes.confusion(result, method), expected)
    if task == "quantile":
        below = test[["y"]].to_numpy() <= test[result.task.columns(method)].to_numpy()
        drawn = dict(task_sections(result))["Calibration"].figures[0].axes[0].lines[-1].get_ydata()
        np.testing.assert_allclose(drawn, weights @ below / weights.sum())
