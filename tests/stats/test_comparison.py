import numpy as np
import pytest

from stacklab.core.errors import StacklabError
from stacklab.core.metrics import Metric
from stacklab.report.comparing import build_comparison
from stacklab.report.comparison_notes import notes, ranking_sentences
from stacklab.report.comparison_tables import main_table
from stacklab.report.table import Bold
from tests.stats.synthetic import result_with_scores, sweep_run
from tests.stats.test_paired import corrected_test


def meta_run(meta, dataset="houses", level=3.0, **changes):
    return sweep_run(dataset, level, config={"meta": meta}, headline=f"stack_{meta}", **changes)


def run_on_splits(label, scores, rows):
    """`rows` stands for the rows that each split holds."""
    fingerprints = {str(split): held for split, held in enumerate(rows)}
    values = {"stack_nnls": scores, "select_best": [9] * len(scores)}
    return result_with_scores(values, {"meta": label}, split_fingerprints=fingerprints)


def pairs_of(comparison):
    return [(pair.dataset, pair.method, pair.baseline) for pair in comparison.paired]


def said(comparison):
    return " ".join(notes(comparison))


@pytest.mark.parametrize(
    ("configs", "names"),
    [
        ([{"meta": "a", "n_jobs": 1, "name": "x"}, {"meta": "b", "n_jobs": 2, "name": "y"}], ["meta=a", "meta=b"]),
        ([{"tuning": {"kind": "none"}}, {"tuning": {"kind": "nested", "trials": 5}}], ["tuning=none", "tuning=nested"]),
        ([{"folds": {"kind": "kfold", "k": k}} for k in (3, 5)], ["folds.k=3", "folds.k=5"]),
        ([{"data": {}}, {"data": {"drop": ["x"]}}], ["default", "data.drop=[x]"]),
        (
            [
                {"learners": names, "learner": {name: {"preprocess": name} for name in names}}
                for names in (["a"], ["b"])
            ],
            ["learners=[a]", "learners=[b]"],
        ),
        (
            [{"learner": {"knn": {"preprocess": "scaled", **extra}}} for extra in ({}, {"params": {"p": 1}})],
            ["default", "learner.knn.params.p=1"],
        ),
        ([{"data": {"builtin": "houses"}}, {"data": {"path": "houses.csv"}}], ["stack_nnls"]),
    ],
)
def test_runs_are_named_by_the_settings_that_differ(configs, names):
    comparison = build_comparison([sweep_run(config=config) for config in configs])
    assert [configuration.name for configuration in comparison.configurations] == names


def test_splits_are_paired_by_their_rows_and_not_by_their_names():
    comparison = build_comparison([run_on_splits("a", [1, 2, 4], "xyz"), run_on_splits("b", [4.5, 1.1, 2.3], "zxy")])
    found = comparison.paired[-1].difference
    assert (found.mean_diff, found.ci_low, found.ci_high, found.p_value) == pytest.approx(
        corrected_test([0.1, 0.3, 0.5], 30 / 70)
    )
    assert "paired" not in said(comparison)


def test_a_split_that_is_repeated_is_paired_each_time():
    comparison = build_comparison([run_on_splits("a", [1, 2, 4], "xxy"), run_on_splits("b", [2, 4, 7], "xxy")])
    assert list(comparison.paired[-1].difference.by_split) == [1, 2, 3]


def test_runs_with_other_splits_are_not_paired_and_the_reader_is_told_why():
    runs = [run_on_splits("a", [1, 2], "xy"), run_on_splits("b", [1, 2], "vw"), run_on_splits("c", [1, 2], "tu")]
    comparison = build_comparison(runs)
    assert {pair.baseline for pair in comparison.paired} == {"select_best"}
    assert "meta=a is not paired with: meta=b; meta=c. Their splits hold different rows" in said(comparison)
    assert "do not all have the same splits" in said(build_comparison(runs, baseline="select_best"))


def test_a_longer_run_is_paired_on_the_splits_in_common():
    comparison = build_comparison([run_on_splits("a", [1, 2], "xy"), run_on_splits("b", [2, 4, 100], "xyz")])
    assert comparison.paired[-1].difference.mean_diff == 1.5
    assert "only the 2 splits in common" in said(comparison)


def test_two_versions_of_a_dataset_are_never_paired():
    comparison = build_comparison(
        [meta_run("nnls", table_fingerprint="before"), meta_run("ols", table_fingerprint="after")]
    )
    assert list(comparison.metrics) == ["houses (before)", "houses (after)"]
    assert {pair.baseline for pair in comparison.paired} == {"select_best"}
    assert "2 versions of the data" in said(comparison)


def test_the_newest_of_repeated_runs_counts():
    comparison = build_comparison([meta_run("nnls", run_id="old"), meta_run("ols"), meta_run("nnls", run_id="new")])
    assert comparison.cells_on("houses")["meta=nnls"].run.run_id == "new"
    assert "1 older run" in said(comparison)


def test_the_main_table_has_the_best_in_bold_a_missing_cell_and_ranks():
    levels = {("a", "nnls"): 3, ("a", "ols"): 2, ("b", "nnls"): 1, ("b", "ols"): 5, ("c", "ols"): 3}
    runs = [meta_run(meta, dataset, level) for (dataset, meta), level in levels.items()]
    comparison = build_comparison(runs)
    table = main_table(comparison)
    scores = runs[0].scores.query("method == 'stack_nnls'")["value"]
    assert table.header == ["dataset", "metric", "meta=nnls", "meta=ols", "select_best", "average"]
    assert table.rows[0][2] == f"{np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}"
    assert [[isinstance(cell, Bold) for cell in row].index(True) for row in table.rows] == [3, 2, 3]
    assert table.rows[2][2] == "–"
    assert table.footer == ["mean rank", "", "1.50", "1.50", "–", "–"]
    assert "meta=nnls has no run on c" in said(comparison)


def test_a_dataset_that_the_first_configuration_lacks_is_still_paired():
    comparison = build_comparison(
        [meta_run("nnls", "a"), meta_run("ols", "b"), meta_run("ridge", "b"), meta_run("ols", "a")]
    )
    assert ("b", "meta=ridge", "meta=ols") in pairs_of(comparison)


def test_each_dataset_is_ranked_in_its_own_metrics_direction():
    accuracy = {"stack_nnls": [0.9, 0.8], "select_best": [0.7, 0.6]}
    runs = [
        result_with_scores(accuracy, dataset="a", task="classification", metric="accuracy"),
        result_with_scores({"stack_nnls": [1, 2], "select_best": [3, 3]}, dataset="b"),
    ]
    ranking = build_comparison(runs).ranking
    assert dict(ranking.mean_ranks) == {"stack_nnls": 1, "select_best": 2}
    assert ranking.wilcoxon["loss_ratio"][0] == pytest.approx(np.sqrt(0.15 / 0.35 * 0.5))


def own_metric_run(stack, best, dataset="houses", config=None, **description):
    metric = Metric("profit", "net profit", "value", **{"higher_is_better": True, "perfect": None} | description)
    values = {"stack_nnls": [stack - 1, stack + 1], "select_best": [best - 1, best + 1]}
    return result_with_scores(values, config, dataset=dataset, metric="profit", metrics={"profit": metric})


def test_a_users_metric_is_measured_from_its_own_perfect_score():
    ranking = build_comparison(
        [own_metric_run(90, 80, "a", perfect=100), own_metric_run(99, 92, "b", perfect=100)]
    ).ranking
    assert ranking.wilcoxon["loss_ratio"][0] == pytest.approx(np.sqrt(10 / 20 * 1 / 8))


@pytest.mark.parametrize(("higher_is_better", "leader"), [(True, "stack_nnls"), (False, "select_best")])
def test_with_no_known_perfect_score_only_wins_and_losses_count(higher_is_better, leader):
    scores = [(50, 40), (-5, -9), (3, -2), (700, 600), (8, 7), (20, 900)]
    runs = [own_metric_run(*pair, str(pair), higher_is_better=higher_is_better) for pair in scores]
    ranking = build_comparison(runs, metric="profit").ranking
    test = ranking.wilcoxon.iloc[0]
    assert (test["method"], test["wins"], test["losses"]) == (leader, 5, 1)
    assert test["p_value"] == pytest.approx(2 * (1 + 6) / 2**6)
    assert np.isnan(test["loss_ratio"])
    assert "sign tests" in " ".join(ranking_sentences(ranking))


def test_two_metrics_with_one_name_are_not_compared():
    runs = [own_metric_run(2, 1, config={"meta": higher}, higher_is_better=higher) for higher in (True, False)]
    with pytest.raises(StacklabError, match="mean different things by 'profit'"):
        build_comparison(runs)


def test_a_slip_in_a_users_metric_names_the_fix():
    with pytest.raises(StacklabError, match="profit"):
        build_comparison([own_metric_run(2, 1)], metric="proft")


def test_a_baseline_has_a_column_for_each_set_of_members():
    runs = [
        sweep_run(config={"learners": [learner], "meta": meta}, baseline=baseline)
        for learner, baseline in [("a", 3.5), ("b", 4)]
        for meta in ("nnls", "ols")
    ]
    names = [column.name for column in build_comparison(runs).columns if column.name.startswith("select_best")]
    assert names == ["select_best (learners=[a])", "select_best (learners=[b])"]


def test_a_column_from_several_configurations_is_not_named_as_one_of_them():
    made = [("houses", "a", 3.5), ("houses", "b", 4), ("cars", "c", 5)]
    runs = [sweep_run(dataset, config={"learners": [name]}, baseline=level) for dataset, name, level in made]
    names = [column.name for column in build_comparison(runs).columns if column.name.startswith("select_best")]
    assert names == ["select_best (learners=[a], and others)", "select_best (learners=[b])"]


def test_a_baselines_name_does_not_fit_a_configuration_that_it_is_not_from():
    levels = {(0, "nnls"): 3.5, (0, "ols"): 3.5, (0, "ridge"): 5, (1, "nnls"): 4, (1, "ols"): 4}
    runs = [sweep_run(config={"seed": seed, "meta": meta}, baseline=level) for (seed, meta), level in levels.items()]
    assert "select_best (seed=0)" not in [column.name for column in build_comparison(runs).columns]


@pytest.mark.parametrize("baseline", ["meta=ols", "stack_ols", "second", "bb"])
def test_a_baseline_is_found_by_configuration_headline_name_or_id(baseline):
    comparison = build_comparison(
        [meta_run("nnls", run_id="aaa"), meta_run("ols", run_id="bbb", name="second")], baseline=baseline
    )
    assert pairs_of(comparison) == [("houses", "meta=nnls", "meta=ols")]
    assert len(comparison.columns) == 4


def test_a_learner_as_baseline_comes_from_each_run_that_has_it():
    without_ridge = result_with_scores({"stack_ols": [1] * 5, "select_best": [2] * 5}, {"meta": "ols"})
    comparison = build_comparison([meta_run("nnls"), without_ridge], baseline="ridge")
    assert pairs_of(comparison) == [("houses", "meta=nnls", "ridge")]
    assert "meta=ols has no score of ridge" in said(comparison)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "avrage"}, "average"),
        ({"baseline": "stack_nnls"}, "several configurations.*seed=0; seed=1"),
        ({"method": "rigde"}, "ridge"),
        ({"metric": "rmes"}, "rmse"),
        ({"metric": "accuracy"}, "is for classification"),
        ({"metric": "cv_rmse"}, "test rows"),
    ],
)
def test_a_mistaken_option_names_the_fix(options, message):
    with pytest.raises(StacklabError, match=message):
        build_comparison([sweep_run(config={"seed": seed}) for seed in (0, 1)], **options)
