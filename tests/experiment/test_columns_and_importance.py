import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.linear_model import LinearRegression

from stacklab import StackClassifier, StacklabError, StackRegressor
from tests.experiment.lab import QUICK, assert_same, evaluate, save, score, table


def test_a_learner_sees_only_its_columns():
    frame = save()
    learners = ["learner.only={base:linear,columns:[a]}", "learner.rest={base:linear,drop:a}", "learners=[only,rest]"]
    files = evaluate(*QUICK, *learners).predictions["0"]
    train, test = frame.iloc[files.oof["row"]], frame.iloc[files.test["row"]]
    for name, columns in {"only": ["a"], "rest": ["tag", "b"]}.items():
        expected = LinearRegression().fit(train[columns], train["y"]).predict(test[columns])
        np.testing.assert_allclose(files.test[name], expected)
    with pytest.raises(StacklabError, match=r"'tags'.*tag"):
        evaluate(*QUICK, "learner.ridge.columns=[tags]")


@pytest.mark.parametrize("classes", [0, 3])
def test_screening_keeps_what_scikit_learns_f_statistic_keeps(classes):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 30))
    y = rng.integers(classes, size=90) if classes else X[:, :6].sum(axis=1) + rng.normal(size=90)
    kept = SelectKBest(f_classif if classes else f_regression, k=4).fit(X, y).get_support()
    kind, options = StackClassifier if classes else StackRegressor, {"tuning": "none", "random_state": 0}
    screened = kind([("one", {"base": "linear", "screen": 4})], **options).fit(X, y).predict_members(X)
    by_hand = kind([("one", "linear")], **options).fit(X[:, kept], y).predict_members(X[:, kept])
    np.testing.assert_allclose(screened, by_hand, atol=1e-6)


def test_screening_noise_leaves_the_cv_score_at_chance():
    rng = np.random.default_rng(0)
    save(pd.DataFrame(rng.normal(size=(100, 600)).round(3)).add_prefix("g").assign(y=np.arange(100) % 2))
    result = evaluate(*QUICK, "learners=[ridge]", "learner.ridge.screen=20", "splits.n=6", "folds.k=3")
    assert score(result, "ridge", "cv_roc_auc").mean() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("options", [[], ["test_predictions=fold_average", "layers=[[ridge]]", "passthrough=layers"]])
def test_importance_ranks_the_terms_of_a_known_function(options):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(1500, 3)), columns=["strong", "weak", "noise"])
    frame["kind"] = rng.choice(["p", "q"], 1500)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=1500), "D")
    save(frame.assign(y=3 * frame["strong"] + 4 * (frame["kind"] == "p") + frame["weak"] + rng.normal(size=1500)))
    result = evaluate(*QUICK, "learners=[linear,tree]", "metric=mse", "importance=true", *options)
    for method in ("stack_nnls", "select_best"):
        found = result.importance[result.importance["method"] == method].groupby("feature")["value"].mean()
        # Shuffling a term adds twice its variance to the squared error.
        assert found[["strong", "kind", "weak"]].tolist() == pytest.approx([18, 8, 2], rel=0.2)
        assert found[["noise", "day"]].abs().max() < 0.03
        assert len(found) == 5


def test_importance_changes_no_score():
    save(table())
    assert_same(evaluate(*QUICK), evaluate(*QUICK, "importance=true"))
