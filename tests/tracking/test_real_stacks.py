"""Models of the shipped learners and meta-learners: that they survive saving, and that their intervals cover."""

from unittest import mock

import numpy as np
import pytest

from stacklab.commands.final_fit import fit_model
from stacklab.commands.jobs import Request, prepare_jobs
from stacklab.core.errors import StacklabError
from stacklab.core.task_folders import task_named
from stacklab.execution.worker import work
from stacklab.learners.catalog import look_up, read_catalog
from stacklab.stacking.meta_learners.definition import build_meta
from stacklab.tracking.model_files import read_model, save_model
from tests.tracking.projects import BANDS, PRICES
from tests.tracking.stacks import write_houses

DATA = {"regression": PRICES, "classification": BANDS}
LABELS = {"regression": None, "classification": ["a", "b", "c"]}
LEARNERS = {name: look_up(name, catalog, "learner") for catalog in [read_catalog("learner")] for name in catalog}
METAS = read_catalog("meta_learner")


def serves(name, task):
    try:
        return bool(build_meta(name, look_up(name, METAS, "meta-learner"), task_named(task, LABELS[task])))
    except StacklabError:
        return False


def compute_all(units):
    yield from (work(number, unit) for number, unit in enumerate(units))


def experiment_of(*overrides):
    [job] = prepare_jobs(Request(["tuning=none", *overrides]))
    return job.experiment


def few_trees(name):
    return f"amounts={{{name}:{{rounds:10}}}}"


def assert_survives(folder, task, *overrides):
    write_houses("houses.csv")
    experiment = experiment_of(*DATA[task], "splits.n=1", "folds=holdout", "test_predictions=fold_average", *overrides)
    features = experiment.dataset.rows.X
    # The model of the intervals' widths is slow to fit, and is the same for every stack. It has its own tests.
    with mock.patch("stacklab.commands.final_fit.fit_conformal", return_value=None):
        model = fit_model(experiment, experiment.dataset.rows, compute_all)
    save_model(model, features, folder / "model", [], run_id="0" * 32)
    copy = read_model(folder / "model")
    np.testing.assert_array_equal(copy.stack.members(features), model.stack.members(features))
    np.testing.assert_array_equal(copy.stack.predict(features), model.stack.predict(features))


@pytest.mark.parametrize(
    ("name", "task"), [(name, task) for name in LEARNERS for task in DATA if task in LEARNERS[name]]
)
def test_every_learner_survives_saving(name, task, tmp_path):
    assert_survives(tmp_path, task, f"learners=[{name}]", few_trees(name), "meta=average")


@pytest.mark.filterwarnings("ignore:.*uses an approximation")
@pytest.mark.parametrize(
    ("name", "task"), [(name, task) for name in LEARNERS for task in DATA if task in LEARNERS[name].get("large", {})]
)
def test_every_approximation_for_large_data_survives_saving(name, task, tmp_path):
    assert_survives(tmp_path, task, f"learners=[{name}]", f"learner.{name}.large.above_rows=1", "meta=average")


@pytest.mark.parametrize(("name", "task"), [(name, task) for name in METAS for task in DATA if serves(name, task)])
def test_every_meta_learner_survives_saving(name, task, tmp_path):
    assert_survives(tmp_path, task, "learners=[linear,tree]", f"meta={name}")


@pytest.mark.parametrize("task", DATA)
def test_layers_passthrough_and_kept_trials_survive_saving(task, tmp_path):
    tuning = ["tuning=shared", "tuning.keep=all", "tuning.trials=2", "folds=kfold", "folds.k=2"]
    assert_survives(tmp_path, task, "learners=[ridge,knn]", "layers=[[tree]]", "passthrough=true", *tuning)


@pytest.mark.filterwarnings("ignore:Duplicate rows")
@pytest.mark.parametrize("data", ["boston", "concrete"])
def test_90_percent_intervals_cover_87_to_94_percent_of_unseen_rows(data):
    experiment = experiment_of(f"data={data}", "learners=[ridge,knn,tree]", "splits.n=10")
    coverages = []
    for split in experiment.splits:
        train, test = (experiment.dataset.rows.take(side) for side in (split.train, split.test))
        answers = fit_model(experiment, train, compute_all).predict_features(test.X, 0.9)
        coverages.append(np.mean((answers["lower"] <= test.y) & (test.y <= answers["upper"])))
    assert 0.87 <= np.mean(coverages) <= 0.94
