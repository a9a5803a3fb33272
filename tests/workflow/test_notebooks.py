import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import make_scorer, max_error
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

from stacklab import StackClassifier, StacklabError, StackRegressor, run
from tests.commands import call
from tests.experiment.lab import QUICK, evaluate, save, table

SETTINGS = {"data.target": "y", "learners": ["ridge", "knn"], "tuning": "none", "splits": {"n": 2}, "folds.k": 2}


@pytest.mark.usefixtures("blank_reports")
def test_a_frame_runs_as_its_file_does_and_can_be_run_again():
    result = run(SETTINGS | {"name": "<b>bold</b>"}, data=save())
    pd.testing.assert_frame_equal(result.scores, evaluate(*QUICK).scores)
    assert result.verdict.outcome in ("better", "worse", "not shown")
    assert "stack_nnls" in result.verdict
    assert "<table>" in result._repr_html_()
    assert "<b>bold" not in result._repr_html_()
    call("rerun", "latest", "--check")
    with pytest.raises(StacklabError, match="Keep one"):
        run(["data=boston"], data=table())


def test_transform_and_named_estimators_are_scikit_learns():
    X, y = (frame := table()).drop(columns="y"), frame["y"]
    members = [("ridge", Ridge()), ("tree", DecisionTreeRegressor(max_depth=2, random_state=0))]
    ours, theirs = (
        kind(members, LinearRegression(), cv=KFold(3)).fit(X, y) for kind in (StackRegressor, StackingRegressor)
    )
    np.testing.assert_allclose(ours.transform(X), theirs.transform(X))
    np.testing.assert_allclose(ours.named_estimators_.ridge.coef_, theirs.named_estimators_.ridge.coef_)
    np.testing.assert_allclose(ours.weights_, theirs.final_estimator_.coef_)
    named = StackRegressor(["ridge", "knn"], tuning="none").fit(X, y)
    np.testing.assert_allclose(named.named_estimators_["knn"].predict(X), named.predict_members(X)["knn"])


def test_a_scorer_steers_the_choice():
    X, y = (frame := table()).drop(columns="y"), frame["y"]
    scorer = make_scorer(max_error, greater_is_better=False)
    stack = StackRegressor(["linear", "mean", "knn"], "select_best", tuning="none", metric=scorer, random_state=0).fit(
        X, y
    )
    assert stack.weights_.idxmax() == stack.oof_.sub(y, axis=0).abs().max().idxmin()


def test_super_learner_of_two_classes_is_normalised_nnls():
    X, y = (frame := table(120)).drop(columns="y"), frame["y"] > 1
    stack = StackClassifier(["linear", "knn", "mean"], "super_learner", tuning="none", random_state=0).fit(X, y)
    expected = nnls(stack.oof_.to_numpy(), y.to_numpy(float))[0]
    np.testing.assert_allclose(stack.weights_, expected / expected.sum(), atol=1e-8)


def test_a_meta_learners_space_is_searched():
    save()
    result = evaluate(*QUICK, "meta=ridge", "meta_learner.ridge.space={alpha:{choices:[0.001,1000.0]}}")
    assert set(result.trials.query("fold == 'meta' and chosen")["params"]) == {'{"alpha": 0.001}'}
