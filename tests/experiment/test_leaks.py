"""Nothing about a row reaches the model that predicts it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from sklearn.metrics import root_mean_squared_error

from stacklab.core.errors import StacklabWarning
from stacklab.preprocessing.engineered import STEPS
from tests.experiment.lab import FILE, QUICK, SMALL, TUNED, evaluate, probe, save, score, table

GIVEN = [*FILE, "splits.path=sides.csv", "folds.k=2", "n_jobs=1", "cache=false", "tuning.trials=3"]
GIVEN += ["learners=[ridge,knn,svm,tree]"]
TRAINING_ROWS = 40
WAYS = {
    "nested": ["tuning.inner_folds=2", "meta=[nnls,lasso,greedy]"],
    "shared": ["tuning=shared", "tuning.keep=all", "test_predictions=fold_average", "meta=lasso"],
    "layers": ["tuning=shared", "layers=[[ridge]]", "passthrough=true", "meta=ridge"],
}


def untidy_table():
    """With gaps and text, whose treatment is learned from rows too."""
    frame = table()
    frame.loc[::7, "b"] = np.nan
    frame["colour"] = np.resize(["red", "green", "blue"], len(frame))
    save(pd.DataFrame({"only": np.where(frame.index < TRAINING_ROWS, "train", "test")}), "sides.csv")
    return frame


def predictions(frame, *overrides):
    save(frame)
    return evaluate(*GIVEN, *overrides).predictions["only"]


@pytest.mark.parametrize("way", WAYS)
def test_test_rows_reach_no_other_prediction(way):
    frame = untidy_table()
    before = predictions(frame, *WAYS[way])
    frame.loc[TRAINING_ROWS:, "y"] = 100 - 7 * frame.loc[TRAINING_ROWS:, "y"]
    frame.loc[59, ["a", "b", "colour"]] = [1000.0, -1000.0, "unseen"]
    after = predictions(frame, *WAYS[way])
    pd.testing.assert_frame_equal(before.oof, after.oof, check_exact=True)
    pd.testing.assert_frame_equal(before.cv, after.cv, check_exact=True)
    unchanged = (before.test == after.test).drop(columns=["row", "y"])
    assert unchanged[:-1].all(axis=None)
    assert not unchanged["ridge"].iloc[-1]
    assert np.isfinite(after.test).all(axis=None)


@pytest.mark.filterwarnings("ignore:.*Every member got a weight of zero")
def test_under_nested_tuning_a_target_does_not_reach_its_own_entry():
    frame = untidy_table()
    ways = [*WAYS["nested"], "learners=[ridge,knn,svm,random_forest,xgboost]"]
    ways += ["learner.random_forest.params.n_estimators=10"]
    before = predictions(frame, *ways).oof
    frame.loc[5, "y"] += 50
    after = predictions(frame, *ways).oof
    unchanged = (before == after).drop(columns=["row", "fold", "y"])
    is_its_fold = before["fold"] == before.loc[5, "fold"]
    assert unchanged[is_its_fold].all(axis=None)
    assert not unchanged[~is_its_fold].all().any()


def witnessed(*overrides):
    """Each pair of a fit and a prediction that a run makes: in splits, folds and inner folds."""
    witness = [
        probe("witness", "Witness", "none"),
        "learners=[witness,ridge]",
        "learner.witness.space.alpha={low:1,high:9}",
    ]
    result = evaluate(*SMALL, *witness, "tuning.trials=2", *overrides)
    assert result.failures.empty
    pairs = [json.loads(line) for line in Path("witnessed.jsonl").read_text().splitlines()]
    assert len(pairs) > len(result.splits)
    return result, pairs


@pytest.mark.parametrize(
    "overrides",
    [[], ["splits=kfold", "folds.repeats=2"], ["tuning=shared", "test_predictions=fold_average"]],
    ids=str,
)
def test_no_group_crosses_a_split_a_fold_or_an_inner_fold(overrides):
    family = save(table().assign(family=np.resize(list("abcdefghijkl"), 60)))["family"].to_numpy()
    _, pairs = witnessed("data.groups=family", *overrides)
    assert all(set(family[pair["fit"]]).isdisjoint(family[pair["asked"]]) for pair in pairs)


def test_nothing_trains_on_the_future():
    day = save(table().assign(day=np.random.default_rng(0).permutation(60) // 2))["day"].to_numpy()
    result, pairs = witnessed("data.time=day")
    assert all(day[pair["fit"]].max() < day[pair["asked"]].min() for pair in pairs)
    assert (result.config["splits"]["kind"], result.config["folds"]["kind"]) == ("time", "time")
    for files in result.predictions.values():
        first_days = [day[rows["row"]].min() for rows in (files.oof, files.cv, files.test)]
        assert 0 < first_days[0] < first_days[1] < first_days[2]


def test_weights_reach_every_fit_the_meta_learner_and_the_scores():
    weight = save(table().assign(w=np.resize([1, 5, 2], 60)))["w"].to_numpy()
    result, pairs = witnessed("data.weight=w")
    assert all(pair["weights"] == weight[pair["fit"]].tolist() for pair in pairs)
    oof, test = result.predictions["0"].oof, result.predictions["0"].test
    repeated = oof.loc[oof.index.repeat(weight[oof["row"]])]
    found = result.weights.query("split == '0' and method == 'stack_nnls'")["weight"]
    assert found.tolist() == pytest.approx(nnls(repeated[["witness", "ridge"]], repeated["y"])[0], abs=1e-8)
    expected = root_mean_squared_error(test["y"], test["stack_nnls"], sample_weight=weight[test["row"]])
    assert score(result, "stack_nnls")[0] == pytest.approx(expected)


def test_one_warning_names_a_member_that_takes_no_weights():
    save(table().assign(w=np.resize([1, 5, 2], 60)))
    with pytest.warns(StacklabWarning, match="'plain' takes no sample weights") as caught:
        evaluate(*QUICK, probe("plain", "Plain"), "learners=[ridge,plain]", "data.weight=w")
    assert len(caught) == 1


def test_a_stacks_cv_score_is_cross_validated_on_the_folds_of_the_matrix():
    save()
    files = evaluate(*TUNED, "folds.k=3").predictions["0"]
    for _, held in files.oof.groupby("fold"):
        rest = files.oof.drop(held.index)
        expected = held[["ridge", "knn"]] @ nnls(rest[["ridge", "knn"]], rest["y"])[0]
        np.testing.assert_allclose(files.cv.loc[held.index, "stack_nnls"], expected)


def test_selecting_among_noise_features_stays_at_chance():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(72, 1000)).round(2)).add_prefix("x")
    save(noise.assign(y=np.resize(["yes", "no"], 72)))
    select = "[select,{_target_:sklearn.feature_selection.SelectKBest,k:50}]"
    steps = f"[{select},[model,{{_target_:sklearn.naive_bayes.GaussianNB}}]]"
    learner = f"learner.picky={{classification:{{_target_:sklearn.pipeline.Pipeline,steps:{steps}}},preprocess:none}}"
    result = evaluate(*QUICK, learner, "learners=picky", "splits.n=1", "folds.k=5", "cache=false")
    assert score(result, "picky", "cv_accuracy") < 0.7  # Selecting on all the rows gives about 1.


@pytest.mark.filterwarnings("ignore::stacklab.core.errors.StacklabWarning")
@pytest.mark.parametrize("classes", [False, True])
def test_engineered_features_find_nothing_in_noise_whose_rows_of_features_repeat(classes):
    """A learner that could read its target off a feature would be far better than chance out of fold, or far worse."""
    rng = np.random.default_rng(0)
    records = pd.DataFrame(rng.normal(size=(150, 3)), columns=list("abc")).assign(
        shop=rng.choice(list("pqrstuvwxy"), 150)
    )
    frame = records.sample(600, replace=True, random_state=0).assign(y=rng.normal(size=600))
    save(frame.assign(y=np.where(frame["y"] > 0, "up", "down")) if classes else frame)
    steps = {name: f"{{{name}:{{count:8}}}}" for name in STEPS} | {"chosen": "{subset_means:{count:8,tries:8}}"}
    learners = {name: f"base:ridge,preprocess:[{step},robust]" for name, step in steps.items()}
    learners["trees"] = f"base:lightgbm,preprocess:[{','.join(steps.values())},crossed],params:{{n_estimators:30}}"
    learners["network"] = f"base:periodic_mlp,preprocess:[{steps['chosen']},embedded],params:{{steps:60,width:16}}"
    defined = [f"learner.{name}={{{keys},most_trials:1}}" for name, keys in learners.items()]
    recipe = ["experiment=best", f"learners=[{','.join(learners)}]", "splits.n=1", "splits.test_size=0.5", "folds.k=3"]
    result = evaluate(*FILE, *defined, *recipe, "n_jobs=1", "cache=false")
    assert result.failures.empty
    scores = result.scores.set_index(["metric", "method"])["value"]
    for side in ("cv", "test"):
        if classes:  # The standard error of an AUC on 300 rows is 0.033.
            assert scores[f"{side}_roc_auc"].between(0.39, 0.61).all()
        else:
            assert scores[f"{side}_r2"].between(-0.2, 0.03).all()
