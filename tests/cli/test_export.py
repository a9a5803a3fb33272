import shutil
from pathlib import Path

import pytest

from tests.commands import call
from tests.processes import start_command
from tests.tracking.projects import OWN_LEARNER, PRICES, new_project, quick_run, runs_in

pytestmark = pytest.mark.usefixtures("blank_reports")


def test_an_export_repeats_in_an_empty_folder_when_all_else_is_gone(monkeypatch, tmp_path):
    new_project("project")
    quick_run(*PRICES, *OWN_LEARNER, "learners=[mine,ridge]", "meta=nnls", cwd="project")
    call("fit", "latest", cwd="project")
    call("export", "latest", "-o", tmp_path / "paper", cwd="project")
    shutil.rmtree("project")

    assert {file.name for file in Path("paper/code").iterdir()} == {"mine.py", "shift.py"}
    assert len(list(Path("paper").glob("runs/*/model/MLmodel"))) == 1
    assert "scikit-learn==" in Path("paper/requirements.txt").read_text()
    assert "stacklab rerun . --check" in Path("paper/README.md").read_text()
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    with start_command("rerun", "../paper", "--check") as process:
        assert process.wait() == 0, process.messages()
        assert "scores match" in process.stdout.read()


def test_without_the_data_a_rerun_asks_for_it():
    new_project()
    quick_run(*PRICES, "learners=ridge")
    call("export", "latest", "-o", "paper", "--no-data")
    assert not list(Path("paper").rglob("houses.csv"))
    Path("houses.csv").rename("sent.csv")
    assert "data.path=FILE" in call("rerun", "paper", check=False).stderr
    call("rerun", "paper", "--check", "data.path=sent.csv")


def test_a_full_folder_and_changed_data_are_refused():
    houses = new_project()
    quick_run(*PRICES, "learners=ridge")
    assert "not an empty folder" in call("export", "latest", "-o", ".", check=False).stderr
    houses.assign(area=houses["area"] + 1).to_csv("houses.csv", index=False)
    assert "have changed" in call("export", "latest", "-o", "paper", check=False).stderr
    assert not Path("paper").exists()


def test_a_whole_experiment_is_run_again():
    new_project()
    quick_run("-m", *PRICES, "learners=ridge", "meta=nnls,ols", "tracking.experiment=paper")
    assert "Runs whose scores match: 2 of 2." in call("rerun", "--experiment", "paper", "--check").stdout
    assert len(runs_in()) == 4


@pytest.mark.parametrize("blind", [[], ["--no-data"]])
@pytest.mark.usefixtures("blank_figures")
def test_a_reviewer_rebuilds_the_papers_tables_from_the_export_alone(blind, tmp_path):
    new_project("project")
    grid = ["data=boston,ozone", "learners=[ridge,knn]", "meta=[nnls,ols]", "folds.k=2,3", "tracking.experiment=paper"]
    quick_run("-m", *grid, cwd="project")
    options = ["--experiment", "paper", "--metric", "mae", "--digits", "5", "--rename", "boston=Boston & co"]
    options += ["--where", "folds.k=3", "--baseline", "stack_ols"]
    call("compare", *options, "-o", tmp_path / "authors", cwd="project")
    call("export", *options, *blind, "-o", tmp_path / "sent", cwd="project")
    shutil.rmtree("project")
    shutil.move("sent", received := Path("elsewhere/supplement"))

    assert "stacklab compare . -o rebuilt" in (received / "README.md").read_text("utf-8")
    call("compare", ".", "-o", "rebuilt", cwd=received)
    call("compare", received, *options[2:], "-o", "typed")
    papers = {file.name: file.read_bytes() for file in Path("authors").iterdir() if file.suffix in (".tex", ".csv")}
    assert rb"Boston \& co & MAE" in papers["table.tex"]
    for folder in (received / "comparison", received / "rebuilt", Path("typed")):
        assert {name: (folder / name).read_bytes() for name in papers} == papers
    assert not list(Path().rglob("mlruns"))


def test_an_export_needs_runs_and_options_that_fit_them():
    new_project()
    quick_run(*PRICES, "learners=ridge")
    assert "Name what to export" in call("export", "-o", "paper", check=False).stderr
    assert "rmse" in call("export", "latest", "--metric", "rsme", "-o", "paper", check=False).stderr
    assert not Path("paper").exists()
