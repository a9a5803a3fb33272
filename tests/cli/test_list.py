import re
from pathlib import Path

import pytest

from stacklab.core.paths import CONF
from tests.commands import call
from tests.tracking.stores import log_empty_run, log_failed_run, log_run, new_store, small_result

GROUPS = {"datasets": "data", "learners": "learner", "meta-learners": "meta_learner", "experiments": "experiment"}


def listed(*arguments):
    return [re.split(r"  +", line) for line in call("list", *arguments).stdout.splitlines()[1:]]


@pytest.mark.parametrize("kind", GROUPS)
def test_every_shipped_file_is_listed_with_a_description(kind):
    descriptions = dict(listed(kind))
    assert list(descriptions) == sorted(file.stem for file in (CONF / GROUPS[kind]).glob("*.yaml"))
    assert not any("@package" in text for text in descriptions.values())


def test_a_users_files_join_the_shipped_ones_and_replace_them():
    folder = Path("conf/experiment")
    folder.mkdir(parents=True)
    (folder / "mine.yaml").write_text("# @package _global_\n#\n# My [red]own[/red] recipe\n# More\nseed: 1\n")
    (folder / "solari_ex1.yaml").write_text("seed: 1 # No description\n")
    rows = listed("experiments", "--config-dir", "conf")
    assert ["mine", "My [red]own[/red] recipe"] in rows
    assert ["solari_ex1"] in rows
    assert "solari_ex2" in [row[0] for row in rows]


def test_the_runs_of_a_moved_store_are_listed_whole_with_their_scores():
    store = new_store("old")
    name = "[bold]" + "a long name " * 10 + "\x1b[2J"
    first, second = log_run(store, name, experiment="study"), log_failed_run(store, "broken")
    Path("old").rename("mlruns")
    score = small_result().scores.query("method == 'stack_nnls' and metric == 'test_rmse'")["value"].mean()

    finished, failed = listed("runs")
    assert [finished[0], *finished[2:6]] == [first[:8], "FINISHED", "study", "houses", f"test_rmse {score:#.4g}"]
    assert " ".join(finished[6:]) == name.replace(" \x1b", " ")
    assert [failed[0], *failed[2:]] == [second[:8], "FAILED", "stacklab", "broken"]
    assert listed("runs", "--experiment", "study") == [finished]


def test_the_overview_has_the_newest_runs_and_all_names():
    assert "No runs yet" in call("list").stdout
    assert not Path("mlruns").exists()
    store = new_store()
    for number in range(21):
        log_empty_run(store, f"run-{number:02}")
    overview = call("list").stdout
    assert "run-00" not in overview
    assert all(text in overview for text in ("run-20", "20 of 21 runs", "boston", "xgboost", "nnls", "solari_ex1"))


def test_slips_are_explained():
    assert "Did you mean 'learners'" in call("list", "lerners", check=False).stderr
    assert "no folder 'cnof'" in call("list", "learners", "--config-dir", "cnof", check=False).stderr
