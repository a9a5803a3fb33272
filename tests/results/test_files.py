import json
from pathlib import Path

import pandas as pd
import pytest

from stacklab.core.errors import StacklabError
from stacklab.storage.results import FORMAT_VERSION, copy_result, read_result, write_result
from stacklab.storage.tables import COLUMNS
from tests.experiment.lab import FILE, QUICK, evaluate, job, save, table, write

FOLDER = Path("result")


@pytest.fixture
def saved():
    save()
    write_result(evaluate(*QUICK), FOLDER)


@pytest.mark.filterwarnings("ignore:Column .a. alone nearly determines")
def test_a_result_comes_back_exactly_whatever_its_names():
    frame = table()
    save(frame.assign(y=pd.cut(frame["a"], [-9, -0.5, 0.5, 9], labels=["=1+1", "007", "None of it"])))
    names = ["..", "../up", "a/b", "fold 1", "価格", "=01", "NA"]
    save(pd.DataFrame({name: ["train"] * 40 + ["test"] * 20 for name in names}), "sides.csv")
    tuned = ["tuning=shared", "tuning.trials=2", "folds.k=2", "learners=ridge", "meta=mlr", "n_jobs=1"]
    result = evaluate(*FILE, "splits.path=sides.csv", *tuned)
    write_result(result, FOLDER)
    folders = {path.name for path in (FOLDER / "splits").iterdir()}
    assert folders == {"%2E%2E", "%2E.%2Fup", "a%2Fb", "fold 1", "価格", "=01", "NA"}
    again = read_result(FOLDER)
    assert (again.config, again.manifest) == (result.config, result.manifest)
    for name in COLUMNS:
        pd.testing.assert_frame_equal(getattr(again, name), getattr(result, name), check_exact=True, check_dtype=False)
    for split in names:
        pd.testing.assert_frame_equal(again.predictions[split].oof, result.predictions[split].oof)


def test_a_newer_format_is_refused(saved):
    manifest = json.loads((FOLDER / "manifest.json").read_text())
    write(FOLDER / "manifest.json", json.dumps(manifest | {"format_version": FORMAT_VERSION + 1, "novelty": 1}))
    with pytest.raises(StacklabError, match="Upgrade to a newer stacklab"):
        read_result(FOLDER)


@pytest.mark.parametrize("file", ["manifest.json", "scores.csv", "splits/0/oof.parquet"])
def test_a_damaged_file_is_a_clear_error(saved, file):
    write(FOLDER / file, "")
    with pytest.raises(StacklabError, match="is damaged"):
        read_result(FOLDER)


def test_a_copy_replaces_an_older_result_and_leaves_other_files(saved):
    write_result(evaluate(*QUICK, "splits.n=3"), Path("out"))
    write("out/notes.txt", "keep")
    copy_result(FOLDER, job(*QUICK, "output=out").output)
    assert sorted(path.name for path in Path("out/splits").iterdir()) == ["0", "1"]
    assert Path("out/notes.txt").read_text() == "keep"


def test_output_will_not_overwrite_a_users_own_file():
    save()
    write("splits.csv", "mine")
    with pytest.raises(StacklabError, match=r"would overwrite 'splits\.csv'"):
        job(*QUICK, "output=.")
