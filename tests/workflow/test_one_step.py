"""A model in one step, its explanations, and the same from Python."""

import pickle
import warnings
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import stacklab
from stacklab import StackClassifier, StacklabError, StacklabWarning, StackRegressor
from stacklab.stacking.effects import effects
from tests.commands import call
from tests.experiment.lab import save, table

DATA = ["data.path=table.csv", "data.target=y", "n_jobs=1"]
LINEAR = [*DATA, "learners=[linear,mean]", "folds.k=3"]


def houses(rows=90, seed=0):
    frame = table(rows, seed).drop(columns="tag").assign(town=["north", "north", "south"] * (rows // 3))
    return frame.assign(y=frame["y"] + 3 * (frame["town"] == "south"))


def explained(frame, *options):
    save(frame, "new.csv")
    call("predict", "latest", "new.csv", "--explain", *options, "-o", "explained.csv")
    return pd.read_csv("explained.csv")


def test_one_step_fits_each_member_once_on_all_rows_and_logs_cross_validated_scores():
    save(houses())
    printed = " ".join(call("fit", *DATA, "budget=3", "output=out").stdout.split())
    assert "fitted on all 90 rows" in printed
    assert "The cross-validated RMSE of stack_pool is" in printed
    assert pd.read_csv("out/scores.csv")["metric"].str.startswith("cv_").all()
    assert "Cross-validated scores" in Path("out/report.html").read_text("utf-8")
    new = houses(60, seed=1)
    assert np.sqrt(np.mean((explained(new[:5], "--interval", "0.8")["prediction"] - new["y"][:5]) ** 2)) < 1.5


def test_such_a_run_is_listed_repeated_and_exported_but_not_compared():
    save(houses())
    call(*LINEAR, "splits.n=2")
    call("fit", *LINEAR)
    assert "cv_rmse" in call("list", "runs").stdout
    assert "have no test scores" in call("compare", "--experiment", "stacklab").stderr
    call("export", "latest", "-o", "paper")
    call("rerun", "paper", "--check")
    assert "takes no splits.n" in call("fit", *LINEAR, "splits.n=2", check=False).stderr


def test_a_run_whose_name_looks_like_an_override_is_still_the_one_meant(blank_reports):
    save(houses())
    call(*LINEAR, "splits.n=1", "name=data=sonar")
    assert "on 90 rows" in call("fit", "data=sonar").stdout


@pytest.mark.parametrize("sample", [0, 90])
def test_effects_of_a_linear_stack_are_its_slopes_times_the_distance_from_the_background(sample, blank_reports):
    frame, new = save(houses()), houses(12, seed=1)
    call("fit", *LINEAR, "meta=average", "test_predictions=refit", "--explain-rows", sample)
    found = explained(new)
    X, X_new = (each[["a", "b"]].assign(town=1.0 * (each["town"] == "south")) for each in (frame, new))
    line = LinearRegression().fit(X, frame["y"])
    closed_form = line.coef_ / 2 * (X_new - (X.mean() if sample else X.median()))
    assert_allclose(found[["effect:a", "effect:b", "effect:town"]], closed_form, atol=1e-9)
    assert_allclose(found.filter(like="effect:").sum(axis=1), found["prediction"])
    assert_allclose(found["member:linear"], line.predict(X_new))
    [saved] = Path().rglob("background.parquet")
    assert len(pd.read_parquet(saved)) == (sample or 1)


@pytest.mark.parametrize("target", ["classes", "log1p"])
def test_effects_sum_to_the_answer_and_depend_on_no_other_row(target, blank_reports):
    frame = houses().assign(day=pd.date_range("2024-01-01", periods=90).astype(str), note=np.nan)
    frame["y"] = pd.cut(frame["y"], 3, labels=list("pqr")) if target == "classes" else np.exp(frame["y"] / 4)
    save(frame)
    call("fit", *DATA, "learners=[knn,linear]", "tuning=none", *["data.target_transform=log1p"] * (target == "log1p"))
    found = explained(frame[:9])
    answer = found.filter(like="proba:").max(axis=1) if target == "classes" else found["prediction"]
    assert_allclose(found.filter(like="effect:").sum(axis=1), answer)
    assert list(found.filter(like="effect:")) == [f"effect:{name}" for name in ("(base)", "a", "b", "town", "day")]
    assert_allclose(explained(frame[4:5]).filter(like=":"), found[4:5].filter(like=":"), atol=1e-12)


def test_effects_are_shapley_values_where_columns_act_in_pairs():
    def predict(X):
        return (X["a"] * X["b"] + X["c"] ** 2 + 2 * X["b"] * X["d"]).to_numpy()[:, None]

    row, origin = pd.DataFrame([[1.0, 2, 3, 4]], columns=list("abcd")), pd.DataFrame([[0.5] * 4], columns=list("abcd"))
    exact = pd.Series(0.0, list("abcd"))
    for order in permutations("abcd"):
        walked = origin.copy()
        for name in order:
            before, walked[name] = predict(walked).item(), row[name]
            exact[name] += (predict(walked).item() - before) / 24
    _, found = effects(predict, row, np.array([0]), origin, [[name] for name in "abcd"])
    assert_allclose(found[0], exact)


@pytest.mark.parametrize("budget", [None, 3])
def test_the_best_recipe_is_an_estimator(budget):
    frame, new = houses(45), houses(60, seed=1)
    model = StackRegressor("best", budget=budget, cv=2, random_state=0).fit(frame.drop(columns="y"), frame["y"])
    assert "gaussian_process" in model.named_estimators_
    assert model.score(new.drop(columns="y"), new["y"]) > 0.7
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).predict(new[["a", "b", "town"]]), model.predict(new[["a", "b", "town"]])
    )


def test_a_budget_cannot_cut_an_estimator_object():
    with pytest.raises(StacklabError, match="cannot cut that of an estimator object"):
        StackRegressor([("line", Ridge())], budget=5).fit(table()[["a"]], table()["y"])


def test_the_classifier_has_a_fixed_or_a_tuned_threshold():
    frame = table(300)
    X, y = frame[["a"]], np.where(frame["y"] > 3.5, "rare", "common")

    def fitted(**options):
        return StackClassifier([("line", LogisticRegression(C=0.02))], "average", random_state=0, **options).fit(X, y)

    fixed, tuned = fitted(threshold=0.2), fitted(threshold="tuned", metric="f1")
    assert_array_equal(fixed.predict(X) == "rare", fixed.predict_proba(X)[:, 1] >= 0.2)
    assert 0.1 < tuned.threshold_ == pickle.loads(pickle.dumps(tuned)).threshold_ < 0.4
    assert f1_score(y, tuned.predict(X), pos_label="rare") > 0.2 + f1_score(y, fitted().predict(X), pos_label="rare")
    assert tuned.cv_scores()["f1"] > 0.4
    with pytest.raises(StacklabError, match='such as "f1"'):
        fitted(threshold="tuned")


def test_a_run_takes_estimator_objects_and_its_result_gives_a_model_and_a_report():
    frame = houses()
    columns = make_column_transformer((OneHotEncoder(), ["town"]), (FunctionTransformer(np.abs), ["b"]))
    pipeline = make_pipeline(columns, LinearRegression())
    learners = [("ridge", Ridge(alpha=30.0)), pipeline, "mean"]
    keys = {"data.target": "y", "splits.n": 1, "n_jobs": 1, "meta": "average", "learners": learners}
    result = stacklab.run(keys, data=frame)
    assert result.trials.empty
    X = frame.drop(columns="y")
    members = result.fit().explain(X[:4]).filter(like="member:")
    assert_allclose(members["member:Pipeline"], pipeline.fit(X, frame["y"]).predict(X[:4]))
    assert_allclose(
        members["member:ridge"], Ridge(30.0).fit(dummies := pd.get_dummies(X), frame["y"]).predict(dummies[:4])
    )
    assert "Scores by split" in result.report("page.html").read_text("utf-8")
    call("rerun", "latest", "--check")
    with pytest.raises(StacklabError, match="cannot be imported"):
        stacklab.run(keys | {"learners": [make_pipeline(FunctionTransformer(lambda X: X), Ridge())]}, data=frame)


def test_the_estimators_give_advice_about_x_and_name_no_key_of_a_run():
    frame = table()
    X = frame[["a", "b"]].astype(str).assign(kind=["José", "Jose", "Ann"] * 20)
    X.loc[3, "a"] = "1..5"
    with warnings.catch_warnings(record=True, action="always") as caught:
        StackRegressor(["linear"]).fit(X, frame["y"])
    messages = [str(each.message) for each in caught if each.category is StacklabWarning]
    assert len(messages) == 2
    assert all("of X" in message and "data." not in message for message in messages)
    with pytest.raises(StacklabError, match=r"comes first\. Convert that column of X with pandas\.to_datetime\.$"):
        StackRegressor(["linear"]).fit(frame[["a"]].assign(day=["01/02/2024", "03/04/2024"] * 30), frame["y"])
