from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

from tests.commands import call

QUICK = ["tuning=none", "splits.n=3", "folds.k=3", "learners=[ridge,knn]", "n_jobs=1"]
FIGURES = ["scores", "differences", "critical_difference", "gains"]
DATASETS = ["boston", "ozone", "concrete"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """The folder of a store with a sweep and three more runs, and what the sweep printed."""
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        patch.setattr("stacklab.report.page.render_report", lambda result: "")
        grid = ["data=boston,ozone,concrete", "meta=nnls,greedy", "tracking.experiment=study", "output=runs"]
        done = call("-m", *grid, *QUICK, cwd=folder)
        for name, change in {"plain": "seed=0", "fewer": "data.drop=[rm]", "reseeded": "seed=1"}.items():
            call(*QUICK, change, f"name={name}", cwd=folder)
    return folder, done.stdout


def scores_of_the_jobs(folder):
    """By dataset and method, from the files of the runs themselves."""
    tables = [
        pd.read_csv(file).assign(dataset=pd.read_json(file.with_name("manifest.json"), typ="series")["dataset"])
        for file in folder.glob("runs/*/scores.csv")
    ]
    scores = pd.concat(tables).query("metric == 'test_rmse'").drop_duplicates(["dataset", "method", "split"])
    return scores.groupby(["dataset", "method"])["value"]


def test_an_experiment_becomes_tables_and_figures_that_match_its_runs(sweep):
    folder, out = sweep[0], Path("out").absolute()
    done = call("compare", "--experiment", "study", "-o", out, cwd=folder)
    assert {file.name for file in out.iterdir()} == {
        ".stacklab-comparison.json",
        *("comparison.html", "cells.csv", "ranks.csv"),
        *(f"{table}.{kind}" for table in ("table", "gains", "paired", "wilcoxon") for kind in ("csv", "md", "tex")),
        *(f"{figure}.{kind}" for figure in FIGURES for kind in ("svg", "pdf")),
    }
    scores, cells = scores_of_the_jobs(folder), pd.read_csv(out / "cells.csv").set_index(["dataset", "method"])
    assert len(cells) == 12
    assert list(cells["mean"]) == pytest.approx(list(scores.mean()[cells.index]))
    assert list(cells["sd"]) == pytest.approx(list(scores.std()[cells.index]))

    methods = {"meta=nnls": "stack_nnls", "meta=greedy": "stack_greedy"}
    means = scores.mean().unstack()[list(methods.values())].set_axis(list(methods), axis="columns")
    ranks = pd.read_csv(out / "ranks.csv", index_col="configuration")["mean_rank"]
    assert dict(ranks) == pytest.approx(dict(means.rank(axis="columns").mean()))
    assert pd.read_csv(out / "wilcoxon.csv")["p_value"][0] == pytest.approx(stats.wilcoxon(*means.to_numpy().T).pvalue)
    assert f"{ranks.idxmin()} leads over 3 datasets" in done.stdout
    assert list(pd.read_csv(out / "table.csv")["dataset"]) == [*DATASETS, "mean rank"]


def test_a_sweep_ends_with_the_same_comparison(sweep):
    folder, printed = sweep
    comparison = call("compare", "--experiment", "study", cwd=folder).stdout
    assert "2 configurations on 3 datasets" in comparison
    assert comparison in printed


def test_dropping_a_column_keeps_the_pairing_and_another_seed_breaks_it(sweep):
    paired = call("compare", "plain", "fewer", cwd=sweep[0]).stdout
    assert "Paired differences from default" in paired
    assert "data.drop=[rm]" in paired
    unpaired = call("compare", "plain", "reseeded", cwd=sweep[0]).stdout
    assert "seed=0 is not paired with: seed=1. Their splits hold different rows" in unpaired
    assert "Paired differences from seed=0" not in unpaired


def test_with_no_argument_the_newest_runs_experiment_is_compared(sweep):
    done = call("compare", cwd=sweep[0])
    assert "'stacklab'" in done.stderr
    assert "3 runs" in done.stdout


def test_metric_method_and_baseline_can_be_chosen(sweep):
    options = ["--metric", "r2", "--method", "knn", "--baseline", "fewer"]
    text = call("compare", "plain", "fewer", *options, cwd=sweep[0]).stdout
    assert "boston (R²)" in text
    assert "Paired differences from data.drop=[rm] (positive is better)" in text


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [(["--experiment", "stduy"], "study"), (["plian"], "plain"), (["plain", "--metric", "rsme"], "rmse")],
)
def test_a_slip_gets_the_nearest_name(sweep, arguments, hint):
    done = call("compare", *arguments, cwd=sweep[0], check=False)
    assert done.returncode != 0
    assert hint in done.stderr


def test_without_a_store_nothing_is_created():
    assert call("compare", check=False).returncode != 0
    assert not Path("mlruns").exists()
