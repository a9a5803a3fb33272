"""The learners that the docs define for those who have torch. The default install has none, and skips this."""

import re
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import call
from tests.experiment.lab import FILE, save, table, write

PAGE = (Path(__file__).parents[2] / "docs" / "learners.md").read_text("utf-8")
FILES = dict(re.findall(r"# (conf/learner/\w+\.yaml)\n([^`]*pytabkit[^`]*)```", PAGE))


@pytest.mark.skipif(find_spec("pytabkit") is None, reason="It needs `pip install pytabkit`.")
@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("blank_reports")
@pytest.mark.parametrize("classes", [False, True])
def test_they_learn_beside_a_member_of_the_portfolio_and_repeat(classes):
    frame = table(300).assign(shop=list("pqr") * 100).drop(columns="tag")
    frame.loc[::9, "b"] = None
    save(frame.assign(y=pd.qcut(frame["y"], 3, labels=list("lmh"))) if classes else frame)
    for path, text in FILES.items():
        write(path, text)
    quick = [f"learner.{name}.params.n_epochs=40" for name in ("realmlp", "tabm")]
    recipe = ["experiment=best", "learners=[realmlp,tabm,ridge,mean]", "splits.n=1", "folds.k=2", "n_jobs=1"]
    call("--config-dir", "conf", *FILE, *recipe, *quick, "output=out")
    assert pd.read_csv("out/failures.csv").empty
    losses = (
        pd.read_csv("out/scores.csv").query("metric in ('test_rmse', 'test_log_loss')").set_index("method")["value"]
    )
    assert losses[["realmlp", "tabm"]].max() < 0.75 * losses["mean"]
    assert "The scores match" in call("rerun", "latest", "--check").stdout
    assert "cannot be saved" in call("fit", "latest", check=False).stderr
