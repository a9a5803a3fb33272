import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from stacklab import StacklabError
from tests.commands import call
from tests.experiment.lab import QUICK, evaluate, save, score, table

OUTSIDE = [*QUICK, "learner.net={file:net.csv}", "learners=[linear,net]"]


def folds(*overrides):
    call("folds", *OUTSIDE, *overrides, "-o", "folds.csv")
    return pd.read_csv("folds.csv", dtype={"fold": str})


@pytest.mark.parametrize("overrides", [[], ["folds=loo"], ["splits=kfold", "seed=3"]])
@pytest.mark.filterwarnings("ignore::stacklab.StacklabWarning")
def test_least_squares_fitted_outside_gives_the_scores_of_linear(overrides):
    frame = table(40)
    save(frame.assign(y=frame["y"].mask(frame.index == 4)))  # A row with no target keeps its number.
    lines, X = folds(*overrides), frame.drop(columns="y")
    for (split, fold), held in lines.groupby(["split", "fold"]):
        fit = lines["row"][(lines["split"] == split) & ~lines["fold"].isin([fold, "test"])]
        model = LinearRegression().fit(X.iloc[fit], frame["y"][fit])
        lines.loc[held.index, "prediction"] = model.predict(X.iloc[held["row"]])
    save(lines.sample(frac=1, random_state=0), "net.csv")
    result = evaluate(*OUTSIDE, *overrides)
    for metric in ("test_rmse", "cv_rmse", "test_mae"):
        np.testing.assert_allclose(score(result, "net", metric), score(result, "linear", metric))


def test_splits_and_folds_may_be_written_as_floats():
    save()
    lines = folds().assign(prediction=lambda lines: lines["row"] % 7)
    save(lines, "net.csv")
    plain = score(evaluate(*OUTSIDE), "net", "cv_rmse")
    save(lines.astype({"split": float}).replace({"fold": {"0": "0.0", "1": "1.0"}}), "net.csv")
    np.testing.assert_array_equal(score(evaluate(*OUTSIDE), "net", "cv_rmse"), plain)


def changed(lines, column, value):
    lines = lines.astype({column: object})
    lines.loc[5, column] = value
    return lines


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lines: changed(lines, "fold", "test"), "line 7 .*another fold"),
        (lambda lines: changed(lines, "row", 999), "line 7 .*no such split and row"),
        (lambda lines: changed(lines, "proba:True", 0.9), "line 7 .*sum"),
        (lambda lines: changed(changed(lines, "proba:True", -0.5), "proba:False", 1.5), "line 7 "),
        (lambda lines: changed(lines, "proba:True", None), "line 7 .*missing"),
        (lambda lines: pd.concat([lines, lines.head(1)]), "line 122 .*earlier line"),
        (lambda lines: lines.drop(index=5), "lacks 1 of the 120 lines"),
        (lambda lines: lines.drop(columns="proba:False"), "no column 'proba:False'"),
    ],
)
def test_a_faulty_file_is_refused_at_its_first_bad_line(spoil, message):
    save(table().assign(y=lambda frame: frame["y"] > 1))
    save(spoil(folds().assign(**{"proba:False": 0.5, "proba:True": 0.5})), "net.csv")
    with pytest.raises(StacklabError, match=message):
        evaluate(*OUTSIDE)


@pytest.mark.usefixtures("blank_reports")
def test_what_needs_the_model_itself_is_refused():
    save()
    save(folds().assign(prediction=lambda lines: lines["row"] % 7), "net.csv")
    for override, message in {
        "importance=true": "shuffled",
        "folds.repeats=2": "repeats",
        "seed=1": "stacklab folds",
    }.items():
        with pytest.raises(StacklabError, match=message):
            evaluate(*OUTSIDE, override)
    call(*OUTSIDE)
    call("rerun", "latest", "--check")
    assert "'net' is a file of predictions" in call("fit", "latest", check=False).stderr


def test_other_predictions_in_the_same_file_miss_the_cache():
    save()
    lines, scores = folds(), []
    for value in (0, 9):
        save(lines.assign(prediction=value + lines["row"] % 2), "net.csv")
        scores.append(score(evaluate(*OUTSIDE), "net")[0])
    assert scores[1] > 2 * scores[0]
