"""Awkward learners and awkward data, through the whole runner."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls

from stacklab.core.errors import StacklabError, StacklabWarning
from tests.experiment.lab import FILE, QUICK, SMALL, evaluate, probe, save, score, table


@pytest.mark.parametrize(("how", "message"), [("raise", "broken on request"), ("gaps", "NaN")])
def test_a_member_that_fails_in_one_fold_is_left_out_of_that_split(how, message):
    save(table(61))
    sides = {"with": ["train"] * 41 + ["test"] * 20, "without": ["train"] * 45 + ["test"] * 16}
    save(pd.DataFrame(sides), "sides.csv")
    faulty = probe(
        "faulty", "Faulty", "none", how=how, bad_size=32
    )  # One fold of 41 rows leaves 32, and none of 45 does.
    result = evaluate(*FILE, "splits.path=sides.csv", "tuning=none", "n_jobs=1", faulty, "learners=[ridge,faulty]")
    [failure] = result.failures.to_dict("records")
    assert (failure["split"], failure["learner"]) == ("with", "faulty")
    assert message in failure["message"]
    covered = result.summary.query("metric == 'test_rmse'").set_index("method")["n_splits"]
    assert (covered["faulty"], covered["stack_nnls"]) == (1, 2)
    files = result.predictions["with"]
    assert list(files.oof) == ["row", "fold", "y", "ridge"]
    assert (len(files.oof), len(files.test)) == (41, 20)
    assert np.isfinite(files.test).all(axis=None)


def test_when_every_member_fails_the_error_gives_the_first_cause():
    save()
    with pytest.raises(StacklabError, match=r"Every learner failed.*'faulty'.*broken on request"):
        evaluate(*QUICK, probe("faulty", "Faulty", "none"), "learners=faulty")


def test_a_study_goes_on_after_a_trial_raises():
    save()
    space = "learner.faulty={space:{alpha:{choices:[1,2]}},start:[{alpha:1},{alpha:2}]}"
    faulty = probe("faulty", "Faulty", "none", bad_alpha=1)
    result = evaluate(*SMALL, faulty, space, "learners=faulty", "tuning.trials=2")
    assert set(result.trials["state"]) == {"failed", "complete"}
    assert result.failures.empty
    assert set(result.members["params"]) == {'{"alpha": 2}'}


def test_a_meta_learner_that_fails_is_named():
    save()
    neighbours = "meta_learner.near={_target_:sklearn.linear_model.RANSACRegressor,min_samples:30}"
    with pytest.raises(StacklabError, match="meta-learner of stack_near failed"):  # Only a fold has too few rows.
        evaluate(*QUICK, neighbours, "meta=near")


def test_one_member_makes_a_working_stack():
    save()
    result = evaluate(*QUICK, "learners=ridge", "meta=[nnls,greedy,lasso]")
    assert score(result, "stack_greedy") == pytest.approx(score(result, "ridge"))
    assert score(result, "stack_nnls") == pytest.approx(score(result, "ridge"), rel=0.2)


def test_an_undefined_metric_is_left_empty_and_counted():
    save(table().assign(y=["rare"] * 6 + ["usual"] * 54))
    sides = {"both": ["test"] * 2 + ["train"] * 40 + ["test"] * 18, "one": ["train"] * 40 + ["test"] * 20}
    save(pd.DataFrame(sides), "sides.csv")
    result = evaluate(*FILE, "splits.path=sides.csv", "tuning=none", "n_jobs=1", "learners=[ridge,knn]")
    assert np.isnan(score(result, "stack_greedy", "test_roc_auc")).tolist() == [False, True]
    covered = result.summary.query("method == 'stack_greedy'").set_index("metric")["n_splits"]
    assert (covered["test_roc_auc"], covered["test_log_loss"]) == (1, 2)


@pytest.mark.filterwarnings("ignore::stacklab.core.errors.StacklabWarning")
def test_a_class_of_one_row_has_its_column_everywhere():
    frame = table()
    save(frame.assign(y=["lone", *np.where(frame["a"][1:] > 0, "up", "down")]))
    result = evaluate(*SMALL, "tuning.trials=2", "learners=[ridge,svm,xgboost]", "meta=[logistic,greedy,mlr]")
    assert result.failures.empty
    for files in result.predictions.values():
        for frame, name in [(files.oof, "svm"), (files.oof, "xgboost"), (files.test, "stack_logistic")]:
            np.testing.assert_allclose(frame[[f"{name}:down", f"{name}:lone", f"{name}:up"]].sum(axis=1), 1, atol=1e-6)
        assert set(files.test["y"]) <= {"down", "lone", "up"}


def test_text_gaps_and_categories_unseen_in_training():
    towns = [f"town {number % 5}" if number % 3 else f"hamlet {number}" for number in range(60)]
    frame = table().assign(town=towns)
    frame.loc[::9, ["b", "town"]] = np.nan
    save(frame)
    result = evaluate(*QUICK, "learners=[ridge,knn,svm,tree,xgboost]", "passthrough=true", "meta=ridge")
    assert result.failures.empty
    assert all(np.isfinite(files.test).all(axis=None) for files in result.predictions.values())
    assert result.weights["member"].str.startswith("town").any()


def test_ozone_with_its_gaps():
    result = evaluate("data=ozone", "learners=[ridge,knn,mean]", "splits.n=1", "tuning=none", "n_jobs=1")
    assert score(result, "stack_nnls") < 0.7 * score(result, "mean")


def test_rows_keep_their_numbers_when_some_have_no_target():
    frame = table()
    frame.loc[[0, 17], "y"] = np.nan
    save(frame)
    files = evaluate(*QUICK).predictions["0"]
    both = pd.concat([files.oof, files.test])
    assert sorted(both["row"]) == [row for row in range(60) if row not in (0, 17)]
    np.testing.assert_allclose(both["y"], frame["y"][both["row"]])


def test_baselines_and_contributions_follow_from_the_stored_predictions():
    save()
    result = evaluate(*QUICK, "learners=[ridge,knn,tree]")
    files, members = result.predictions["0"], ["ridge", "knn", "tree"]
    best = files.oof[members].sub(files.oof["y"], axis=0).pow(2).mean().idxmin()
    np.testing.assert_allclose(files.test["select_best"], files.test_members[best])
    np.testing.assert_allclose(files.test["average"], files.test_members[members].mean(axis=1))
    without_ridge = files.test_members[members[1:]] @ nnls(files.oof[members[1:]], files.oof["y"])[0]
    found = result.contributions.query("split == '0' and learner == 'ridge' and metric == 'test_mse'")["value"]
    assert found.item() == pytest.approx(((without_ridge - files.test["y"]) ** 2).mean())


def test_fresh_splits_are_new_draws():
    result = evaluate("data=sim_2", "data.n_test=50", "splits.n=2", "learners=linear", "tuning=none", "n_jobs=1")
    assert result.manifest.independent_splits
    assert set(result.predictions["0"].test["y"]).isdisjoint(result.predictions["1"].test["y"])


def test_a_given_split_that_breaks_groups_is_used_with_a_warning():
    save(table().assign(family=np.resize(list("abcdefghijkl"), 60)))
    save(pd.DataFrame({"only": ["train"] * 40 + ["test"] * 20}), "sides.csv")
    with pytest.warns(StacklabWarning, match="a group on both sides"):
        result = evaluate(*FILE, "splits.path=sides.csv", "data.groups=family", "learners=mean", "n_jobs=1")
    assert result.predictions["only"].test["row"].tolist() == list(range(40, 60))
