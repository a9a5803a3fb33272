"""What hits the cache, what misses it, and that neither changes a result."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from stacklab.execution.cache import Cache
from tests.experiment.lab import QUICK, TUNED, assert_same, evaluate, probe, save, score, write

UNITS = 12  # Two splits, two learners, and two folds and a refit.


def work(result):
    return result.manifest.member_fits, result.manifest.cache_hits


def entries():
    return sorted(Path("mlruns/cache").glob("*/*"))


@pytest.mark.parametrize("overrides", [[], ["tuning=shared", "tuning.keep=all"], ["layers=[[ridge]]"]], ids=str)
@pytest.mark.filterwarnings("ignore:tuning.inner_folds has no effect")
def test_a_warm_cache_gives_what_a_cold_one_gave(overrides):
    save()
    cold, warm = evaluate(*TUNED, *overrides), evaluate(*TUNED, *overrides)
    assert work(warm) == (0, cold.manifest.member_fits)
    assert_same(cold, warm)


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("meta=[lasso,greedy]", (0, UNITS)),
        ("learners=[knn,ridge]", (0, UNITS)),
        ("name=other", (0, UNITS)),
        ("learners=[ridge,knn,tree]", (6, UNITS)),
        ("splits.n=3", (6, UNITS)),
        ("learner.knn.params.n_neighbors=3", (6, 6)),
        ("metric=mae", (0, UNITS)),
        ("seed=1", (UNITS, 0)),
        ("data.drop=b", (UNITS, 0)),
        ("test_predictions=fold_average", (8, 0)),
        ("cache=false", (UNITS, 0)),
    ],
)
def test_only_what_changed_is_fitted(override, expected):
    save()
    evaluate(*QUICK)
    assert work(evaluate(*QUICK, override)) == expected


@pytest.mark.parametrize(
    "override", ["tuning.trials=2", "tuning.inner_folds=3", "learner.ridge.space.alpha.high=5", "metric=mae"]
)
def test_other_tuning_misses(override):
    save()
    evaluate(*TUNED, "learners=ridge")
    assert work(evaluate(*TUNED, "learners=ridge", override)) == (6, 0)


@pytest.mark.parametrize("column", ["a", "y"])
def test_a_changed_cell_misses(column):
    frame = save()
    row = evaluate(*QUICK, "splits.n=1").predictions["0"].oof["row"][0]
    frame.loc[row, column] += 1e-9
    save(frame)
    assert work(evaluate(*QUICK, "splits.n=1")) == (6, 0)


def test_an_edit_to_a_users_estimator_misses_and_the_new_code_runs():
    save()
    mine = [*QUICK, probe("mine", "Plain"), "learners=[ridge,mine]"]
    before = evaluate(*mine)
    write("probes.py", Path("probes.py").read_text().replace("SHIFT = 0.0", "SHIFT = 1.0"))
    after = evaluate(*mine)
    assert work(after) == (6, 6)
    np.testing.assert_allclose(after.predictions["0"].oof["mine"], before.predictions["0"].oof["mine"] + 1)


def test_code_that_the_user_reloaded_is_not_taken_for_the_code_in_the_file():
    save()
    mine = [*QUICK, probe("mine", "Plain"), "learners=mine", "cache=false"]
    source, before = Path("probes.py").read_text(), evaluate(*mine)
    write("probes.py", source.replace("SHIFT = 0.0", "SHIFT = 10.0"))
    importlib.reload(sys.modules["probes"])
    write("probes.py", source)
    assert_same(evaluate(*mine), before)


def test_an_edit_to_a_module_that_the_estimator_imports_misses():
    save()
    write("knobs.py", "ALPHA = 1")
    write("mine.py", "from knobs import ALPHA\nfrom sklearn.linear_model import Ridge\nmake = lambda: Ridge(ALPHA)")
    mine = [*QUICK, "learner.mine.regression._target_=mine.make", "learners=mine"]
    before = evaluate(*mine)
    write("knobs.py", "ALPHA = 9")
    assert (score(evaluate(*mine), "mine") != score(before, "mine")).all()


def test_a_class_from_a_notebook_is_never_taken_from_the_cache(monkeypatch):
    save()
    monkeypatch.delattr(sys.modules["__main__"], "__file__", raising=False)
    monkeypatch.setattr(sys.modules["__main__"], "Mine", type("Mine", (Ridge,), {"__module__": "__main__"}), False)
    mine = [*QUICK, "learner.mine.regression._target_=__main__.Mine", "learners=mine"]
    evaluate(*mine)
    assert work(evaluate(*mine)) == (6, 0)


def test_a_failure_is_not_cached():
    save()
    faulty = [*QUICK, probe("faulty", "Faulty", "none"), "learners=[ridge,faulty]"]
    evaluate(*faulty)
    assert work(evaluate(*faulty)) == (6, 6)


def test_damaged_entries_are_computed_again():
    save()
    sound = evaluate(*QUICK)
    empty, cut, flipped, misplaced, other = entries()[:5]
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-30])
    content = bytearray(flipped.read_bytes())
    content[content.index(b"PK\x01\x02") - 3] ^= 1  # In the last number, just before the zip's directory.
    flipped.write_bytes(content)
    misplaced.write_bytes(other.read_bytes())
    mended = evaluate(*QUICK)
    assert work(mended) == (4, UNITS - 4)
    assert_same(sound, mended)
    assert work(evaluate(*QUICK)) == (0, UNITS)


def test_clearing_leaves_files_that_are_not_entries():
    save()
    evaluate(*QUICK)
    write("mlruns/cache/notes/mine.txt", "keep")
    Cache(Path("mlruns/cache")).clear()
    assert entries() == [Path("mlruns/cache/notes/mine.txt")]
