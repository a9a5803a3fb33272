"""A run's score is one that new rows would get, and its verdict says what it rests on."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

from stacklab import StacklabWarning, StackRegressor, TunedEstimator
from stacklab.core.rows import Rows
from stacklab.core.task_folders import task_named
from stacklab.report.verdict import verdict
from tests.experiment.lab import FILE, QUICK, evaluate, job, save, score, table

GIVEN = [*FILE, "learners=[ridge,knn]", "tuning=none", "n_jobs=1", "splits=file", "splits.path=splits.csv"]
NEAREST = ["learners=[knn]", "learner.knn.params.n_neighbors=1"]


def noise_twice(rows=150):
    once = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 4)), columns=[*"abc", "y"])
    return save(pd.concat([once, once], ignore_index=True))


@pytest.mark.parametrize("partition", [[], ["splits=kfold", "folds=holdout"], ["folds=loo", "splits.n=1"]])
def test_copies_do_not_make_noise_predictable(partition):
    noise_twice(60)
    result = evaluate(*FILE, *NEAREST, "tuning=none", "splits.n=2", "n_jobs=1", *partition)
    for metric in ("test_r2", "cv_r2"):
        assert score(result, "knn", metric).mean() < -0.4  # One neighbour's noise gives -1.


def test_inner_folds_keep_copies_together_so_tuning_does_not_learn_by_heart():
    noise_twice()
    space = "learner.knn.space={n_neighbors:{choices:[1,30]},weights:{choices:[distance]}}"
    search = [*FILE, "learners=[knn]", space, "tuning.trials=6", "tuning.pruner=null", "splits.n=1", "n_jobs=1"]
    assert evaluate(*search).trials["value"].min() > 0.85
    assert evaluate(*search, "data.copies=apart").trials["value"].min() < 0.85


def test_the_estimators_keep_copies_together_too():
    X = noise_twice()
    y = X.pop("y")
    stack = StackRegressor([("nearest", KNeighborsRegressor(1))], random_state=0)
    assert stack.fit(X.to_numpy(), y).cv_scores()["r2"] < 0.1
    assert stack.fit(X, y, groups=np.arange(len(y))).cv_scores()["r2"] > 0.5
    tuned = TunedEstimator(KNeighborsRegressor(weights="distance"), {"n_neighbors": [1, 30]}, trials=4, random_state=0)
    assert tuned.fit(X, y).best_score_ > 0.85


def test_given_splits_are_used_as_given_whatever_they_do_to_copies():
    noise_twice()
    save(pd.DataFrame({"only": ["train"] * 250 + ["test"] * 50}), "splits.csv")
    with pytest.warns(StacklabWarning, match=r"100\.0% of the test rows are copies of training rows"):
        [split] = job(*GIVEN).experiment.splits
    assert split.test.tolist() == list(range(250, 300))


def test_a_file_with_an_index_a_copy_of_its_target_and_a_total_scores_as_the_clean_one():
    clean = table().drop(columns="tag").assign(y=lambda rows: np.exp(rows.y / 3)).sort_values("y", ignore_index=True)
    save(clean)
    expected = score(evaluate(*QUICK), "stack_nnls")
    marred = clean.assign(log_y=np.log(clean.y))
    pd.concat([marred, marred.sum().to_frame("").T]).to_csv("table.csv")
    np.testing.assert_array_equal(score(evaluate(*QUICK), "stack_nnls"), expected)


def test_the_verdict_says_whether_it_is_about_known_customers_or_new_ones():
    save(table().assign(**{"Customer ID": np.arange(60) % 20}))
    of_known = verdict(evaluate(*QUICK))
    assert "new rows of known values of 'Customer ID'" in of_known
    assert "'data.groups=Customer ID'" in of_known
    assert "for new values of 'Customer ID'" in verdict(evaluate(*QUICK, "data.groups=Customer ID"))
    save(table().assign(rooms=np.arange(60) % 20))
    assert "data.groups" not in verdict(evaluate(*QUICK))


def test_the_verdict_counts_the_splits_on_which_its_metric_is_undefined():
    save(table().assign(y=np.isin(np.arange(60), [0, 1, 2, 15, 16, 17, 30, 31, 32])))
    save(pd.DataFrame({n: np.where(np.arange(60) // 15 == n, "test", "train") for n in range(4)}), "splits.csv")
    found = verdict(evaluate(*GIVEN, "metric=roc_auc"))
    assert "undefined on 1 of 4 splits, so this rests on the other 3" in found


def test_select_best_has_the_threshold_and_the_cost_of_the_member_that_it_is():
    costs = ["costs={false_positive:1,false_negative:5}", "metric=cost", "threshold=tuned", "meta=select_best"]
    result = evaluate("data=sonar", "learners=[ridge,knn,tree]", "tuning=none", "splits.n=6", "n_jobs=1", *costs)
    cuts = result.thresholds.set_index(["split", "method"])["threshold"]
    cost = result.scores.query("metric == 'test_cost'").set_index(["split", "method"])["value"]
    picks = result.weights.query("method in ['select_best', 'stack_select_best'] and weight > 0")
    assert len(picks) == 12
    for split, method, member in picks[["split", "method", "member"]].to_numpy():
        assert (cuts[split, method], cost[split, method]) == (cuts[split, member], cost[split, member])


def test_a_whole_run_does_not_depend_on_which_class_sorts_first():
    rows, results = table(90), []
    for other in ("able", "well"):
        save(rows.assign(y=np.where(rows.y > 1, "ill", other)))
        learners = ["learners=[ridge,svm,xgboost]", "extra_metrics=[f1,average_precision]"]
        results.append(evaluate(*QUICK, *learners, "data.positive=ill").scores)
    pd.testing.assert_frame_equal(*results, rtol=1e-6)


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-9, 0), (1e6, 0), (1, 1e6)])
def test_coverage_allows_for_rounding_at_a_common_value_and_for_nothing_more(unit, offset):
    y = np.array([0, 0, 0, 0, 50, 60, 70, 80.0])
    lower = np.array([1e-6, 1e-6, -1e-6, 0.01, 45, 61, 65, 75])
    upper = np.array([1e-6, 5, -1e-6, 5, 55, 65, 75, 85])
    rows = Rows(None, y * unit + offset, task_named("quantile", [0.1, 0.9]))
    assert rows.task.metric("coverage").score(rows, np.c_[lower, upper] * unit + offset) == 6 / 8
