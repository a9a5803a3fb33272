"""A step of the user's own, with no change to the package."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab import StacklabError
from stacklab.core.rows import Rows
from stacklab.tasks.regression.task import Regression
from tests.commands import call
from tests.experiment.lab import QUICK, evaluate, save, score, table, write
from tests.learners.tables import shipped

PAGE = (Path(__file__).parents[2] / "docs" / "learners.md").read_text("utf-8")
STEP = re.search(r"```python\n(# mine\.py\n.*?)```", PAGE, re.S)[1]
CURVED = [
    *QUICK,
    "learners=[linear,curved]",
    "learner.curved={base:linear,preprocess:[{_target_:mine.SquaredDistance,column:b},scaled]}",
]


@pytest.fixture(autouse=True)
def parabola():
    """A straight line fits it exactly if it has the step's column."""
    frame = table()
    write("mine.py", STEP)
    return save(frame.assign(y=2 * frame["a"] + frame["b"] ** 2))


@pytest.mark.usefixtures("blank_reports")
def test_it_goes_through_a_run_and_travels_with_the_model(parabola):
    call(*CURVED)
    call("fit", "latest")
    Path("mine.py").unlink()
    del sys.modules["mine"]
    predicted = pd.read_csv(io.StringIO(call("predict", "latest", "table.csv").stdout))
    np.testing.assert_allclose(predicted["prediction"], parabola["y"], atol=1e-4)


def test_a_change_to_its_code_or_its_arguments_fits_only_its_learner_again():
    first = evaluate(*CURVED)
    assert max(score(first, "curved", "test_rmse")) < 1e-6 < 0.5 < min(score(first, "linear", "test_rmse"))
    fits = [first.manifest.member_fits, evaluate(*CURVED).manifest.member_fits]
    fits.append(evaluate(*[each.replace("column:b", "column:a") for each in CURVED]).manifest.member_fits)
    write("mine.py", STEP.replace("** 2", "** 4"))
    assert [*fits, evaluate(*CURVED).manifest.member_fits] == [12, 0, 6, 6]


def test_each_fit_learns_it_from_its_own_rows(parabola, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    learner = shipped("linear", preprocess=[{"_target_": "mine.SquaredDistance", "column": "b"}, "one_hot"])
    rows = Rows(parabola[["a", "b"]], parabola["y"].to_numpy(), Regression())
    halves = [rows.take(half) for half in np.split(np.arange(60), 2)]
    for half, encoder in [(half, learner.prepare(half).encoder) for half in halves]:
        assert encoder.names == ["a", "b", "distance"]
        np.testing.assert_allclose(encoder.transform(rows.X)[:, 2], (rows.X["b"] - half.X["b"].mean()) ** 2)


@pytest.mark.parametrize(
    ("preprocess", "cause"),
    [
        ("scalde", "Did you mean.*scaled"),
        ([{"_target_": "mine.SquaredDistance", "column": "b"}], "ends with one"),
        (["robust", "scaled"], "needs a _target_"),
        ([{"_target_": "mine.SquaredDistance", "colum": "b"}, "scaled"], "no parameter 'colum'"),
        ([{"_target_": "mine.SquaredDistance"}, "scaled"], "missing 1 required"),
        ([{"_target_": "sklearn.decomposition.PCA"}, "scaled"], "no subclass of stacklab.Step"),
    ],
)
def test_a_mistake_is_refused_before_any_fit(preprocess, cause, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    with pytest.raises(StacklabError, match=cause):
        shipped("linear", preprocess=preprocess)
