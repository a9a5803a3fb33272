"""A stored file that was cut short or emptied is refused by name."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from stacklab.core.errors import StacklabError
from stacklab.storage.results import read_result
from tests.commands import call
from tests.tracking.projects import OWN_LEARNER, PRICES, new_project, quick_run

pytestmark = pytest.mark.usefixtures("blank_reports")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    new_project(folder := tmp_path_factory.mktemp("project"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stacklab.report.page.render_report", lambda result: "")
        quick_run(*PRICES, "learners=[ridge,mean]", "output=out", cwd=folder)
    return folder


def cuts(content):
    """Emptied, without its last line, and in the middle of that line."""
    return [b"", content[: content.rstrip(b"\n").rfind(b"\n") + 1], content[:-3]]


def each_cut(file, versions=cuts):
    whole = file.read_bytes()
    for content in versions(whole):
        file.write_bytes(content)
        yield
    file.write_bytes(whole)


def test_every_file_of_a_result(original):
    folder = Path(shutil.copytree(original / "out", "out"))
    files = [*folder.glob("*.csv"), folder / "config.yaml", folder / "manifest.json", *folder.glob("splits/1/*")]
    assert len(files) == 20
    for file in files:
        for _ in each_cut(file):
            with pytest.raises(StacklabError, match=f"{file.name} is damaged"):
                read_result(folder)


def test_other_line_ends_and_unknown_columns_are_no_damage(original):
    folder = Path(shutil.copytree(original / "out", "out"))
    whole = read_result(folder).scores
    (folder / "scores.csv").write_bytes((folder / "scores.csv").read_bytes().replace(b"\n", b",note\r\n"))
    assert read_result(folder).scores[whole.columns].equals(whole)


@pytest.mark.parametrize("release", ["release_1", "release_2"])
def test_a_result_of_an_earlier_release(release):
    with tarfile.open(Path(__file__).parents[1] / release / "project.tar.xz") as archive:
        archive.extractall(members=[each for each in archive if each.name.startswith("project/output")], filter="data")
    folder = Path("project/output")
    assert "lengths" not in json.loads((folder / "manifest.json").read_text())
    read_result(folder)

    def also_halved(content):
        lines = content.splitlines(keepends=True)
        return [*cuts(content), b"".join(lines[: len(lines) // 2])]

    for name in (
        "scores.csv",
        "splits.csv",
        "summary.csv",
        "members.csv",
        "comparisons.csv",
        "weights.csv",
        "config.yaml",
    ):
        for _ in each_cut(folder / name, also_halved):
            with pytest.raises(StacklabError, match=f"{name} is damaged"):
                read_result(folder, with_predictions=False)


def test_every_file_of_a_model_and_of_an_export():
    new_project()
    quick_run(*PRICES, *OWN_LEARNER)
    call("fit", "latest")
    call("export", "latest", "-o", "paper")
    names = ["MLmodel", "model.json", "schema.json", "stack.skops", "intervals.skops", "shift.py"]
    commands = {next(Path("mlruns").rglob(name)): ["predict", "latest", "houses.csv"] for name in names}
    commands |= {Path("paper", name): ["rerun", "paper"] for name in ("export.json", "data/houses.csv", "code/mine.py")}
    commands[next(Path("mlruns").rglob("test.parquet"))] = ["export", "latest", "-o", "again"]
    for file, command in commands.items():
        for _ in each_cut(file, lambda content: [b"", content[: len(content) * 9 // 10]]):
            done = call(*command, check=False)
            assert (done.returncode, "damaged" in done.stderr) == (1, True), file
