"""What every task has to keep to, and that a new one needs no change to the package."""

import ast
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab import StacklabError
from stacklab.core.paths import PACKAGE
from stacklab.core.task_folders import TASKS, module_of, shipped_tasks, task_named
from stacklab.learners.catalog import look_up, read_catalog
from stacklab.stacking.meta_learners.definition import build_meta
from stacklab.storage.models import from_written, to_written
from tests.commands import call
from tests.data.samples import load, save
from tests.tasks.cohorts import cohort


@pytest.fixture
def winds(monkeypatch):
    """The wind turns with the hour, through north."""
    shutil.copytree(Path(__file__).with_name("bearing"), "bearing")
    monkeypatch.syspath_prepend(Path.cwd())
    rng = np.random.default_rng(0)
    hour = rng.integers(0, 8, 120)
    wind = (hour * 45 + rng.choice([0, 45], 120, p=[0.9, 0.1])) % 360
    return save(pd.DataFrame({"hour": hour, "warmth": rng.normal(size=120), "wind": wind}))


@pytest.fixture(params=[*TASKS, "bearing"])
def rows(request, winds):
    if request.param == "survival":
        return load(save(cohort(120)), "time", event="status").rows
    return load(winds, "wind", task=request.param).rows


def test_a_task_is_found_again_from_what_a_result_stores(rows):
    again = task_named(rows.task.name, rows.task.label_texts)
    assert (type(again), again.columns("a")) == (type(rows.task), rows.task.columns("a"))
    np.testing.assert_array_equal(again.targets(again.coded(pd.DataFrame(rows.task.observed(rows.y)))), rows.targets)
    assert rows.targets.shape == (len(rows), rows.task.width) == (120, len(set(rows.task.columns("a"))))


def test_perfect_predictions_are_valid_and_beat_shuffled_ones_on_every_metric(rows):
    assert not rows.task.flaws(rows.targets)[0].any()
    np.testing.assert_allclose(rows.task.tidied(rows.targets), rows.targets)
    assert len(rows.task.answers(rows.targets)) == len(rows)
    for metric in (metric for metric in rows.task.metrics if not metric.only_reported):
        perfect, shuffled = metric.score(rows, np.array([rows.targets, np.roll(rows.targets, 1, axis=0)]))
        # The C-index also asks for the order of the times between two horizons.
        assert perfect == pytest.approx(metric.perfect, abs=0.15 if metric.name == "c_index" else 1e-9)
        assert perfect > shuffled if metric.higher_is_better else perfect < shuffled


@pytest.mark.parametrize("scale", ["as_is", "plain", "standardized", "unskewed"])
def test_a_target_decodes_a_perfect_estimator_to_perfect_predictions_also_once_stored(rows, scale):
    target = rows.task.target(rows.y, scale)
    for each in (target, from_written(to_written(target))):
        np.testing.assert_allclose(each.decode(each.as_output(rows.y))[:, 0], rows.targets, atol=1e-9)
    assert len(target.encode(rows.y)) == len(rows.task.leading_targets(rows.y)) == len(rows)


def test_its_usual_meta_learners_serve_it(rows):
    usage, catalog = rows.task.usage, read_catalog("meta_learner")
    for name in usage.passthrough_meta_learners:
        assert build_meta(name, look_up(name, catalog, "meta-learner"), rows.task).passthrough
    assert all(build_meta(name, look_up(name, catalog, "meta-learner"), rows.task) for name in usage.meta_learners)


@pytest.mark.parametrize("task", shipped_tasks())
def test_a_shipped_task_has_figures_and_stores_itself(task):
    assert module_of(task, "figures").HEADING
    assert module_of(task, "stored").PARTS[task.name].kind is task


def test_a_task_of_the_users_goes_from_a_run_to_predictions(winds):
    keys = ["data.task=bearing", "tuning.trials=3", "splits.n=2", "folds.k=3", "n_jobs=1", "output=out"]
    printed = call(f"data.path={winds}", "data.target=wind", *keys).stdout
    assert "degrees off" in printed
    assert pd.read_csv("out/summary.csv").query("method == 'stack_greedy'")["mean"].max() < 20
    assert "Where the arrows point" in Path("out/report.html").read_text("utf-8")

    call("fit", "latest")
    call("predict", "latest", save(pd.DataFrame({"hour": [2, 6], "warmth": 0}), "new.csv"), "-o", "predicted.csv")
    np.testing.assert_allclose(pd.read_csv("predicted.csv")["prediction"], [90, 270], atol=20)


def test_a_mistyped_task_gets_the_nearest(winds):
    with pytest.raises(StacklabError, match=r"Unknown task 'regresion'\. Did you mean 'regression'"):
        load(winds, "wind", task="regresion")


def names_a_task(file):
    """By importing from its folder, by a string that is its name, or by a key such as `quantiles`."""
    nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
    imported = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
    strings = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    variables = {getattr(node, field, "") for node in nodes for field in ("id", "attr")}
    own_keys = {task.usage.implied_by for task in shipped_tasks()}
    return any(name.startswith("stacklab.tasks") for name in imported) or strings & {*TASKS} or variables & own_keys


def test_few_files_outside_the_tasks_name_one():
    may = (
        "tasks",
        "storage",
        "learners/adapters",
        "learners/estimators",
        "tracking/database.py",
    )  # SQL has events too.
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    naming = {name for name, file in files.items() if not name.startswith(may) and names_a_task(file)}
    assert naming == {"commands/estimator_objects.py", "data/settings.py", "data/target.py", "sklearn_api/inputs.py"}
