"""Release 1's promises. These tests use public entry points only, and are never edited to fit the code."""

import os
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from stacklab.cli.main import main


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """The project as release 1 left it. Tests only read it."""
    folder = tmp_path_factory.mktemp("release_1")
    with tarfile.open(Path(__file__).with_name("project.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "project"


@pytest.fixture
def project(original, tmp_path, monkeypatch):
    """A copy of the project, as the working folder. The store's many files come with `stored_files`."""
    folder = shutil.copytree(original, tmp_path / "project", ignore=shutil.ignore_patterns("artifacts", "cache"))
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield folder
    for name in ("house_learners", "house_shrinking"):
        sys.modules.pop(name, None)


@pytest.fixture
def stored_files(original, project):
    for name in ("mlruns/artifacts", "mlruns/cache"):
        shutil.copytree(original / name, project / name, copy_function=os.link)


@pytest.fixture
def command(project, capsys):
    """Runs a command in the project, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        found = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.out if status == 0 else printed.out + printed.err

    return run
