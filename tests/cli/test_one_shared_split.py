"""Two runs of one split are tested on its rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.commands import call
from tests.experiment.lab import QUICK, save, table, write

pytestmark = pytest.mark.usefixtures("blank_reports", "blank_figures")
ONE = [*QUICK, "splits.n=1", "meta=average", "output=runs"]


def compared(*keys):
    """The test of the second run against the first, and what the sweep and `compare` printed."""
    sweep = call("-m", *ONE, "learners=[linear],[knn]", *keys).stdout
    text = call("compare", "-o", "out").stdout.partition("Wrote")[0]
    assert text in sweep
    return pd.read_csv("out/paired.csv").set_index("baseline").loc["learners=[linear]"], text


def predictions():
    return [pd.read_parquet(f"runs/{job}/splits/0/test.parquet") for job in (1, 0)]


def test_a_mean_loss_gets_the_paired_t_test_of_the_rows():
    save(table(200))
    test, text = compared("metric=mae")
    expected = stats.ttest_rel(*((own["y"] - own["stack_average"]).abs() for own in predictions()))
    assert (test["basis"], test["p_value"]) == ("rows", pytest.approx(expected.pvalue))
    assert (test["ci_low"], test["ci_high"]) == pytest.approx(tuple(expected.confidence_interval()))
    assert "the tests rest on the test rows of one split" in text


def test_rows_of_a_group_count_once_and_a_result_that_lacks_its_groups_is_not_tested():
    frame = save(table(200).assign(shop=np.arange(200) // 5))
    test, _ = compared("metric=mae", "data.groups=shop")
    by_shop = [
        (own["y"] - own["stack_average"]).abs().groupby(frame["shop"][own["row"]].to_numpy()).mean()
        for own in predictions()
    ]
    assert test["p_value"] == pytest.approx(stats.ttest_rel(*by_shop).pvalue)
    for file in Path("mlruns").rglob("test_units.parquet"):
        file.unlink()
    assert "could not be tested on its rows" in call("compare").stdout


@pytest.mark.parametrize("keys", [["metric=f1"], ["metric=cost", "costs={false_positive:1,false_negative:4}"]])
def test_each_run_decides_at_its_own_threshold(keys):
    frame = table(200)
    save(frame.assign(y=frame["y"] > table(200, seed=1)["y"]))
    test, _ = compared("threshold=tuned", *keys)
    assert test["basis"] == "rows"
    assert (test["ci_low"] + test["ci_high"]) / 2 == pytest.approx(test["mean_diff"])


def test_a_scorer_of_the_users_is_not_run():
    save()
    write("mine.py", "def worst(y, p):\n    return abs(y - p).max()\n")
    test, text = compared("scorer.worst={_target_:mine.worst,takes:value,higher_is_better:false}", "metric=worst")
    assert np.isnan(test["p_value"])
    assert "That lead could not be tested." in text
