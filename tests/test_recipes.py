import re
import runpy
import shlex
from pathlib import Path

import pandas as pd
import pytest

from tests.commands import call

pytestmark = pytest.mark.usefixtures("blank_reports")

DOCS = Path(__file__).parents[1] / "docs"
SECTIONS = {part.partition("\n")[0]: part for part in (DOCS / "recipes.md").read_text("utf-8").split("\n## ")[1:]}
SECTIONS["Your own meta-learner"] = (
    (DOCS / "methods.md").read_text("utf-8").split("\n### Your own meta-learner")[1].split("\n## ")[0]
)
FEW_TREES = {
    "See what the stack relies on": ["amounts={xgboost:{rounds:50}}"],
    "Predict intervals": ["amounts={random_forest:{rounds:10},lightgbm:{rounds:10}}"],
}
SHOWN = {
    "Judge by another metric": ["test average precision", "test F1", "test profit", "predicts yes"],
    "Decide under unequal costs": ["test cost", "the model predicts M"],
    "Ask whether some columns add anything": ["Mean weights in stack_nnls: known"],
    "Add a model that was trained elsewhere": ["Mean weights in stack_nnls: net"],
    "See what the stack relies on": ["worsens the score most for: age"],
    "Predict intervals": ["test pinball loss", "test coverage"],
    "Tune the meta-learner": ["Mean weights in stack_huber"],
    "Your own meta-learner": ["Mean weights in stack_inverse"],
}


@pytest.mark.parametrize("title", SECTIONS)
def test_each_recipe_runs(title):
    for name, code in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", SECTIONS[title], re.DOTALL):
        Path(name).write_text(code, "utf-8")
    printed = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", SECTIONS[title], re.DOTALL)).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        if program == "python":
            runpy.run_path(*arguments)
        elif arguments[0] == "fit":
            printed += call(*arguments).stdout
        else:
            fewer = ["splits.n=2", "folds.k=2"]
            if "tuning=none" not in arguments:
                fewer += ["tuning.trials=2", "tuning.inner_folds=2"]
            printed += call(*arguments, *fewer, *FEW_TREES.get(title, []), "output=out").stdout
    assert [text for text in SHOWN[title] if text not in printed] == [], printed
    assert pd.read_csv("out/failures.csv").empty
