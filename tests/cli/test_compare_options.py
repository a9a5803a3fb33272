"""The options that shape a comparison for a paper."""

import re
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import call
from tests.tracking.projects import QUICK


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr("stacklab.report.page.render_report", lambda result: "")
        call("-m", *QUICK, "data=boston,ozone", "learners=[ridge,knn]", "meta=[nnls,ols]", "folds.k=2,4")

    def cells(*arguments, check=True):
        done = call("compare", "--tracking-uri", folder / "mlruns", "-o", "out", *arguments, check=check)
        return pd.read_csv("out/cells.csv") if check else done.stderr

    return cells


@pytest.mark.usefixtures("blank_figures")
def test_several_methods_a_filter_names_and_digits(compare):
    methods = ["--method", "stack_ols", "--method", "knn"]
    cells = compare(*methods, "--where", "folds.k=4", "--rename", "boston=Boston", "--digits", "1")
    assert {"stack_ols", "knn"} <= set(cells["method"]) <= {"stack_ols", "knn", "select_best", "average"}
    assert set(cells["dataset"]) == {"Boston", "ozone"}
    assert cells["run_id"].nunique() == 2
    [knn] = cells.query("dataset == 'Boston' and method == 'knn'").itertuples()
    assert f"{knn.mean:.1f} ± {knn.sd:.1f}" in Path("out/table.md").read_text("utf-8")


def test_a_score_against_a_key_at_a_given_width(compare):
    cells = compare("--by", "folds.k", "--width", "3.3").query("method == 'stack_nnls'")
    drawn = pd.read_csv("out/by.csv").query("line == 'stack_nnls'")
    assert sorted(drawn["value"]) == [2, 2, 4, 4]
    assert sorted(drawn["mean"]) == pytest.approx(sorted(cells["mean"]))
    for name in ("by", "scores", "differences"):
        points = re.search(rb"/MediaBox \[ *0 0 ([\d.]+)", Path(f"out/{name}.pdf").read_bytes())[1]
        assert float(points) / 72 == pytest.approx(3.3, abs=0.01)


@pytest.mark.usefixtures("blank_figures")
def test_gains_by_the_size_of_the_table(compare):
    means = compare("--where", "folds.k=2", "--by", "rows").pivot(index="dataset", columns="method", values="mean")
    gains = pd.read_csv("out/gains.csv", index_col="dataset").query("name == 'stack_nnls'")
    assert gains["rows"].to_dict() == {"ozone": 252, "boston": 354}
    assert gains["gain"].to_dict() == pytest.approx((100 * (1 - means["stack_nnls"] / means["select_best"])).to_dict())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--where", "folds.k=9"], "Its values are: 2; 4"),
        (["--where", "fold.k=2"], "folds.k"),
        (["--by", "seed"], "every run has the same seed"),
        (["--rename", "bostn=B"], "boston"),
        (["--digits", "-1"], "from 0 to 15"),
    ],
)
@pytest.mark.usefixtures("blank_figures")
def test_a_wrong_option_is_explained(compare, arguments, cause):
    assert cause in compare(*arguments, check=False)
