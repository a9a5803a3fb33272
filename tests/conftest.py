"""Keeps tests apart, and spares them the slow steps that they do not test.

A test that is about such a step carries the mark `no_shortcuts`.
"""

import gc
import os
import shutil
import sys
from functools import cache

import pytest

from tests.processes import BLANK_REPORTS

# Set before the libraries load. Each of pytest's workers has one core, so more threads or processes would only wait.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
    os.environ.setdefault(variable, "1")
gc.set_threshold(100_000)  # The imports make a million lasting objects, which each full collection would walk.
_installed_modules = set()  # There are thousands, so each is looked at only once.


def pytest_configure(config):
    config.addinivalue_line("markers", "no_shortcuts: creates its stores and composes its configs afresh")


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and finds no module of a user's that another test or fixture imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME", raising=False)
    scratch = str(tmp_path.parent)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if not folder.startswith(scratch)])
    for name in sys.modules.keys() - _installed_modules:
        if str(getattr(sys.modules.get(name), "__dict__", {}).get("__file__")).startswith(scratch):
            del sys.modules[name]
        else:
            _installed_modules.add(name)


@pytest.fixture(autouse=True)
def same_draws():
    """An estimator without a `random_state` draws from NumPy's global generator, and must not fail by chance."""
    import numpy as np

    np.random.seed(0)


def yaml_files(folder):
    return {file.relative_to(folder): file.read_bytes() for file in sorted(folder.rglob("*.yaml")) if file.is_file()}


@pytest.fixture(scope="session", autouse=True)
def shortcuts(tmp_path_factory):
    """A new store is a copy of one empty store, and Hydra composes the same files and choices only once.

    Yields what is replaced, as the arguments that put it back.
    """
    from stacklab.config import hydra_files
    from stacklab.tracking import database

    create, composed = database.create, hydra_files.composed_by_hydra

    @cache
    def template():
        file = tmp_path_factory.mktemp("template") / "mlflow.db"
        create(file, file.with_name("artifacts").as_uri())
        database.follow_move(file, file.with_name("artifacts").as_uri())
        return file

    def copy_template(file, _artifact_root):
        file.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(template(), file)

    configs = {}

    def compose_once(choices, files, hydra_overrides):
        key = repr((choices, files.primary, list(hydra_overrides), files.folder and yaml_files(files.folder)))
        if key not in configs:
            configs[key] = composed(choices, files, hydra_overrides)
        return configs[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "create", copy_template)
        patch.setattr(hydra_files, "composed_by_hydra", compose_once)
        yield [(database, "create", create), (hydra_files, "composed_by_hydra", composed)]


@pytest.fixture(autouse=True)
def no_shortcuts_if_marked(request, shortcuts, monkeypatch):
    if request.node.get_closest_marker("no_shortcuts"):
        for original in shortcuts:
            monkeypatch.setattr(*original)


@pytest.fixture
def blank_reports(monkeypatch):
    """For tests that read no run's report. Drawing one takes longer than a small run."""
    monkeypatch.setattr("stacklab.report.page.render_report", lambda result: "")
    monkeypatch.setenv(BLANK_REPORTS, "1")


@pytest.fixture
def blank_figures(monkeypatch):
    """For tests that do not look at a comparison's two dot plots, which are slow to draw."""
    for figure in ("scores_chart", "differences_chart"):
        monkeypatch.setattr(f"stacklab.report.comparison_figures.{figure}", lambda *_: None)
