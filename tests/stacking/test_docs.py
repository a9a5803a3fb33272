import re
from pathlib import Path

from stacklab import StackClassifier
from stacklab.learners.catalog import read_catalog

DOCS = Path(__file__).parents[2] / "docs"


def test_the_python_examples_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), flags=re.DOTALL):
        exec(example.replace('"splits.n=3"', '"splits.n=2", "n_jobs=1"'), names)
    assert names["stack"].score(names["X_test"], names["y_test"]) > 0.2
    assert "stack_nnls" in set(names["result"].summary["method"])


def test_every_argument_and_meta_learner_is_documented():
    python, methods = ((DOCS / page).read_text("utf-8") for page in ("python.md", "methods.md"))
    assert [name for name in StackClassifier([]).get_params() if f"`{name}`" not in python] == []
    assert [name for name in read_catalog("meta_learner") if f"`{name}`" not in methods] == []
