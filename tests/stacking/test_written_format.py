"""The written form of a fitted stack."""

from pathlib import Path

import numpy as np
import pytest
import skops.io

from stacklab import StackClassifier, StackRegressor
from stacklab.storage.models import PARTS, from_written, to_written
from tests.learners.tables import made_up


@pytest.mark.parametrize(
    ("width", "meta"), [(1, "ridge"), (1, "random_forest"), (2, "logistic"), (3, "model_tree"), (3, "pool")]
)
def test_it_names_no_internal_class_and_predicts_the_same(width, meta):
    rows = made_up(width, n=60, messy=True)
    members = ["svm", "ridge", ("tree", {"base": "tree", "preprocess": "target"}), ("ranks", "tree")]
    options = {"tuning": "none", "cv": 2, "passthrough": meta != "pool", "layers": [["ridge"]]}
    y = rows.task.values(rows.y)
    stack = (StackRegressor if width == 1 else StackClassifier)(members, meta, **options).fit(rows.X, y)._stack

    saved = skops.io.dumps(to_written(stack))
    types = skops.io.get_untrusted_types(data=saved)
    assert [name for name in types if name.startswith("stacklab") and ".learners.estimators." not in name] == []
    np.testing.assert_array_equal(from_written(skops.io.loads(saved, types)).predict(rows.X), stack.predict(rows.X))


def test_every_part_and_field_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    assert [name for name, (_, fields) in PARTS.items() if f"| `{name}` | `{fields}` |" not in page] == []
