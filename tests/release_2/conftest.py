"""Release 2's promises. These tests use public entry points only, and are never edited to fit the code."""

import tarfile
from pathlib import Path

import pytest

from tests.release_1.conftest import command, project, stored_files

__all__ = ["command", "project", "stored_files"]


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """The project as release 2 left it. Tests only read it."""
    folder = tmp_path_factory.mktemp("release_2")
    with tarfile.open(Path(__file__).with_name("project.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder / "project"
