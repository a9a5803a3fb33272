"""The written form of a fitted stack."""

import pickle
import pickletools
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.dummy import DummyRegressor

from stacklab import StackClassifier, StackRegressor, TunedEstimator
from stacklab.storage.models import every_part, from_written, to_written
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


def modules_named(pickled):
    words = (argument for _, argument, _ in pickletools.genops(pickled) if isinstance(argument, str))
    return {word for word in words if word.partition(".")[0] == "stacklab"}


@pytest.mark.parametrize("width", [1, 3])
def test_a_pickled_stack_names_two_public_modules_and_answers_the_same(width):
    rows, kind = made_up(width, n=60, messy=True), StackRegressor if width == 1 else StackClassifier
    tuned = TunedEstimator(DummyRegressor(), {"strategy": ["mean", "median"]}, trials=2)
    members = ["spline", "tree", "kernel_ridge", ("crossed", {"base": "lightgbm", "preprocess": "crossed"})]
    stack = kind([*members, ("tuned", tuned)], "xgboost", tuning="none", cv=2, passthrough=True)
    stack.set_params(metric="max_error" if width == 1 else "f1_macro").fit(rows.X, rows.task.values(rows.y))

    for original in (stack, stack.named_estimators_["tree"]):
        pickled = pickle.dumps(original)
        assert modules_named(pickled) == {"stacklab", "stacklab.learners.estimators"}
        np.testing.assert_array_equal(pickle.loads(pickled).predict(rows.X), original.predict(rows.X))
    assert pickle.loads(pickle.dumps(stack)).cv_scores().equals(stack.cv_scores())


def test_a_part_stores_every_field_of_its_class():
    """But for those that a pickle leaves out, since they are about test rows or repeat X."""
    left_out = {"member_predictions": {"test", "test_rows", "variants", "varied"}, "rows": {"raw"}}
    left_out["model"] = {"fair"}  # It is about the rows that the fit stopped on.
    only_for_fitting = {"count", "seed", "tries"}
    left_out |= dict.fromkeys(("arithmetic", "group_ratios", "subset_means"), only_for_fitting)
    for name, part in every_part().items():
        if is_dataclass(part.kind):
            assert {field.name for field in fields(part.kind)} - left_out.get(name, set()) == set(part.fields.split())


def test_every_part_and_field_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    assert [name for name, part in every_part().items() if f"| `{name}` | `{part.fields}` |" not in page] == []
