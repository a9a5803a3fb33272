import json
import sys
from pathlib import Path

import pytest

from stacklab.tracking.location import locate
from stacklab.tracking.runs import load_result
from stacklab.tracking.store import open_store
from tests.commands import call
from tests.tracking.projects import OWN_LEARNER, PRICES, new_project, quick_run, runs_in

pytestmark = pytest.mark.usefixtures("blank_reports")


def changes(done):
    """What the command says has changed, by kind."""
    listed = done.stdout.partition("changed:\n")[2]
    return dict(line.strip().split(": ", 1) for line in listed.splitlines())


def test_a_tuned_run_matches_with_no_cache_and_leaves_its_output_alone():
    new_project()
    settings = ["learners=[knn]", "tuning.trials=2", "splits.n=2", "folds.k=2", "n_jobs=1", "learner.knn.trials=2"]
    call(*PRICES, *settings, "name=first", "output=results", "tracking.experiment=study")
    copied = Path("results/manifest.json").read_bytes()
    done = call("rerun", "first", "--check")

    first, second = runs_in()
    assert f"The scores match those of run {first.run_id[:8]}" in done.stdout
    assert changes(done) == {}
    assert (second.name, second.experiment, second.score) == ("first (rerun)", "study", first.score)
    manifest = load_result(open_store(locate(None)), second.run_id).manifest
    assert (manifest.member_fits, manifest.cache_hits) == (json.loads(copied)["member_fits"], 0)
    assert Path("results/manifest.json").read_bytes() == copied
    assert "uses no cache" in call("rerun", "first", "cache=true", check=False).stderr


def test_a_changed_cell_is_blamed_on_the_data():
    houses = new_project()
    quick_run(*PRICES, "learners=[ridge]", "name=first")
    houses.assign(band="same").to_csv("houses.csv", index=False)
    harmless = call("rerun", "first", "--check")
    assert changes(harmless) == {"data": "a column that is not used differs"}

    houses.loc[3, "price"] += 1
    houses.to_csv("houses.csv", index=False)
    done = call("rerun", "first", "--check", check=False)
    assert done.returncode == 1
    assert "The scores differ" in done.stdout
    assert list(changes(done)) == ["data"]


def test_edited_code_and_other_versions_are_named():
    new_project()
    quick_run(*PRICES, *OWN_LEARNER)
    Path("shift.py").write_text("SHIFT = 20\n")
    file = next(Path("mlruns").rglob("manifest.json"))
    manifest = json.loads(file.read_text())
    file.write_text(json.dumps(manifest | {"versions": manifest["versions"] | {"numpy": "1.0"}}))

    done = call("rerun", "latest")
    assert "The scores differ" in done.stdout
    assert list(changes(done)) == ["code", "versions"]
    assert changes(done)["versions"] == f"numpy 1.0 -> {manifest['versions']['numpy']}"


def test_overrides_are_named_where_they_can_move_a_score():
    new_project()
    quick_run(*PRICES, "learners=[ridge]", "name=first")
    reseeded = call("rerun", "first", "seed=1", "output=again")
    assert changes(reseeded) == {"settings": "seed 0 -> 1", "splits": "other rows are in 2 splits"}
    assert Path("again/scores.csv").is_file()

    longer = call("rerun", "first", "splits.n=3")
    assert "that both runs have are the same" in longer.stdout
    assert changes(longer) == {"settings": "splits.n 2 -> 3"}


def test_an_estimator_that_ignores_its_seed_is_suspected_when_nothing_changed():
    new_project()
    Path("mine.py").write_text(Path("mine.py").read_text().replace("+ SHIFT", "+ np.random.default_rng().random()"))
    quick_run(*PRICES, *OWN_LEARNER)
    assert "ignores its seed" in call("rerun", "latest").stdout


def test_from_another_folder_it_finds_the_files_and_logs_to_the_store_that_it_opened(monkeypatch):
    new_project("project")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        quick_run(*PRICES, *OWN_LEARNER, "tracking.uri=mlruns", cwd="project")
    del sys.modules["mine"], sys.modules["shift"]
    Path("project/mlruns").rename("archive")

    assert "The scores match" in call("rerun", "latest", "--tracking-uri", "archive").stdout
    assert len(runs_in("archive")) == 2
    assert not list(Path().rglob("mlruns"))

    Path("project/houses.csv").rename("elsewhere.csv")
    assert "Add data.path=FILE" in call("rerun", "latest", "--tracking-uri", "archive", check=False).stderr
    found = call("rerun", "latest", "data.path=elsewhere.csv", "--tracking-uri", "archive")
    assert "The scores match" in found.stdout
