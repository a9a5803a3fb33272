"""Every command that writes or deletes, with a user's files in its way."""

import hashlib
import os
import shutil
import socket
import tarfile
from pathlib import Path

import numpy as np
import pytest

from tests.commands import call
from tests.experiment.lab import FILE, save, write
from tests.processes import Python
from tests.tracking.projects import runs_in
from tests.tracking.stores import files_in

pytestmark = pytest.mark.usefixtures("blank_reports")

MINE = "my own work\n"
RUN = [*FILE, "learners=ridge", "tuning=none", "splits=kfold", "splits.n=2", "folds.k=2", "n_jobs=1"]
WITH_NO_READER = """
import os, sys
from stacklab.cli.main import main
read, write = os.pipe()
os.close(read)
os.dup2(write, 1)
os.dup2(write, 2)
os._exit(main())
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    save(name=folder / "table.csv")
    save(name=folder / "new.csv")
    call(*RUN, "splits.n=3", "output=out", cwd=folder)
    call("fit", "latest", cwd=folder)
    call("compare", "latest", "-o", "comparison", cwd=folder)
    return folder


@pytest.fixture
def project(original, blank_figures):
    shutil.copytree(original, ".", dirs_exist_ok=True)


def refusal(*arguments):
    """Its message. No file outside the store may have changed."""

    def files():
        return {name: content for name, content in files_in(".").items() if "mlflow.db" not in name.name}

    before, done = files(), call(*arguments, check=False)
    assert done.returncode == 1
    assert files() == before
    return " ".join(done.stderr.split())


def append(file, text=MINE):
    with Path(file).open("a") as stream:
        stream.write(text)


@pytest.mark.parametrize("name", ["report.html", "scores.csv", "splits/0/test.parquet", "splits", "manifest.json"])
def test_output_refuses_before_fitting_where_a_file_is_the_users(name):
    save()
    write(f"site/{name}", MINE)
    assert f"site/{name}" in refusal(*RUN, "output=site")


def test_a_sweep_refuses_before_its_first_job():
    save()
    write("site/1/config.yaml", MINE)
    assert "site/1/config.yaml" in refusal("-m", *RUN, "seed=0,1", "output=site")


@pytest.mark.parametrize("name", ["summary.csv", "report.html", "manifest.json"])
def test_a_result_file_that_was_edited_is_the_users(project, name):
    append(f"out/{name}", " ")
    assert f"out/{name}" in refusal(*RUN, "output=out")
    assert f"out/{name}" in refusal("rerun", "latest", "output=out")


def test_output_replaces_its_own_files_and_keeps_the_rest(project):
    theirs = ["notes.txt", "splits/2/test.parquet", "splits/9/test_members.parquet"]
    for name in theirs:
        write(f"out/{name}", MINE)
    call(*RUN, "output=out")
    assert [Path("out", name).read_text() for name in theirs] == [MINE] * 3
    assert [file.name for file in Path("out/splits/2").iterdir()] == ["test.parquet"]
    assert len(Path("out/splits.csv").read_text().splitlines()) == 3


def test_output_replaces_neither_what_the_run_reads_nor_a_stored_run(project):
    assert "the run reads" in refusal(*RUN, "data.path=out/splits/0/oof.parquet", "data.drop=[row,fold]", "output=out")
    runs_in()
    assert "store's own files" in refusal(*RUN, f"output={next(Path('mlruns').rglob('scores.csv')).parent}")


def test_a_link_is_not_written_through(project):
    Path("out/scores.csv").rename("kept.csv")
    Path("out/scores.csv").symlink_to("../kept.csv")
    assert "out/scores.csv" in refusal(*RUN, "output=out")


def test_compare_keeps_the_users_files_and_those_that_they_edited(project):
    write("paper/table.tex", MINE)
    assert "paper/table.tex" in refusal("compare", "latest", "-o", "paper")
    write("comparison/ranks.csv", MINE)
    call("compare", "latest", "-o", "comparison", "--digits", "1")
    assert Path("comparison/ranks.csv").read_text() == MINE
    append("comparison/table.tex")
    assert "comparison/table.tex" in refusal("compare", "latest", "-o", "comparison")


@pytest.mark.parametrize(("release", "comparison"), [("release_1", "expected/comparison"), ("release_2", "comparison")])
def test_the_output_of_an_earlier_release_is_replaced_unless_it_was_edited(project, release, comparison):
    with tarfile.open(Path(__file__).parents[1] / release / "project.tar.xz") as archive:
        wanted = [each for each in archive if each.name.startswith(("project/output", f"project/{comparison}"))]
        archive.extractall(members=wanted, filter="data")
    commands = {
        "project/output/summary.csv": [*RUN, "output=project/output"],
        f"project/{comparison}/table.md": ["compare", "latest", "-o", f"project/{comparison}"],
    }
    for name, command in commands.items():
        file = Path(name)
        content, written = file.read_bytes(), (file.stat().st_mtime,) * 2
        file.write_bytes(content.replace(b"1", b"2"))
        assert name in refusal(*command)
        file.write_text(MINE)
        os.utime(file, written)
        assert name in refusal(*command)
        file.write_bytes(content)
        os.utime(file, written)
        call(*command)
        assert file.read_bytes() != content


def test_report_replaces_its_own_page_and_a_file_that_is_named(project, monkeypatch):
    monkeypatch.setattr("stacklab.report.page.render_report", lambda _: Path("out/report.html").read_text("utf-8"))
    call("report", "latest")
    call("report", "latest")
    write("report.html", Path("report.html").read_text("utf-8").replace("<h1>", "<h1>Draft: "))
    assert "report.html" in refusal("report", "latest")
    assert "report.html" in refusal("report", "latest", "-o", ".")
    call("report", "latest", "-o", "report.html")
    assert "Draft" not in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    "command", [["predict", "latest", "new.csv"], ["crossfit", "latest"], ["report", "latest"], ["folds", *RUN]]
)
def test_one_file_is_never_the_data_the_store_or_code(project, command):
    write("mine.py", MINE)
    Path("link.csv").symlink_to("table.csv")
    for file in ("table.csv", "link.csv", "mine.py", "mlruns/mlflow.db", next(Path("mlruns").rglob("scores.csv"))):
        assert "would be overwritten" in refusal(*command, "-o", file)
    assert len(runs_in()) == 1


def test_predict_replaces_a_file_that_is_named_but_not_the_models_data(project):
    write("predictions.csv", MINE)
    call("predict", "latest", "new.csv", "-o", "predictions.csv")
    assert Path("predictions.csv").read_text().startswith("prediction\n")
    assert "new rows" in refusal("predict", "latest", "new.csv", "-o", "new.csv")
    call("fit", "latest", "data.path=new.csv")
    assert "the model's data" in refusal("predict", "latest", "table.csv", "-o", "new.csv")


def test_a_write_that_fails_leaves_the_earlier_file_whole(project, monkeypatch):
    def fill_the_disk(_table, file):
        file.write_text("predic")
        raise OSError("No space left on device")

    write("predictions.csv", MINE)
    monkeypatch.setattr("stacklab.storage.spreadsheet.write_csv", fill_the_disk)
    assert "No space" in refusal("predict", "latest", "new.csv", "-o", "predictions.csv")


def test_export_takes_no_folder_or_file_of_the_users(project):
    write("paper/README.md", MINE)
    assert "paper" in refusal("export", "latest", "-o", "paper")
    assert "table.csv" in refusal("export", "latest", "-o", "table.csv")


def test_clearing_the_cache_keeps_the_users_files_whatever_their_names(project):
    entry, key = next(Path("mlruns/cache").glob("*/*.npz")), hashlib.sha256(b"mine").hexdigest()
    theirs = [entry.with_name("notes.txt"), *map(Path("mlruns/cache").joinpath, ["12/december.npz", "db/old/a.csv"])]
    for file in (*theirs, hashed := Path("mlruns/cache", key[:2], f"{key}.npz")):
        write(file, MINE)
    np.savez(hashed, mine=np.arange(3))
    call("cache", "--clear")
    assert {file for file in Path("mlruns/cache").rglob("*") if file.is_file()} == {*theirs, hashed}


def test_the_commands_that_write_to_the_store_touch_nothing_else(project):
    for name in ("model/MLmodel", "report.html", "mlruns/notes.txt", "mlruns/artifacts/mine.csv", "outputs/a.log"):
        write(name, MINE)
    before = {name: content for name, content in files_in(".").items() if "mlflow.db" not in name.name}
    call("fit", "latest")
    call("rerun", "latest")
    call("reproduce", "solari_ex1", "n_jobs=1")
    with socket.create_server(("127.0.0.1", 0)) as taken:  # It has opened the store and saved its view by then.
        assert "Cannot serve" in call("ui", "--port", taken.getsockname()[1], check=False).stderr
    after = files_in(".")
    assert before.items() <= after.items()
    assert {name.parts[0] for name in after.keys() - before.keys()} == {"mlruns"}


@pytest.mark.parametrize(
    ("command", "file"),
    [
        (["compare", "latest", "-o", "paper"], "paper/table.tex"),
        (["-m", *RUN, "seed=0,1", "output=sweep"], "sweep/1/scores.csv"),
    ],
)
def test_a_command_finishes_its_work_when_its_reader_has_gone(project, command, file):
    with Python(WITH_NO_READER, *command) as process:
        assert process.wait() == 0
    assert Path(file).is_file()
