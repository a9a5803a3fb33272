"""Which code a result depends on, and which a model carries."""

import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stacklab.stats.provenance import code_differs
from stacklab.storage.results import read_result
from tests.commands import call
from tests.experiment.lab import QUICK, evaluate, probe, save, write
from tests.processes import Python
from tests.tracking.stores import new_store

pytestmark = pytest.mark.usefixtures("blank_reports")

DEFINITION = "learner.mine.regression._target_=mine.Mine"
MINE = [*QUICK, DEFINITION, "learners=mine", "meta=average", "splits.n=1"]
ESTIMATOR = """
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
{top}

class Mine(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        {inside}
        return np.full(len(X), float(LEVEL))
"""
WITH_LIBRARIES = """
import sys
sys.path.insert(0, sys.argv.pop(1))
sys.dont_write_bytecode = True
from stacklab.cli.main import main
sys.exit(main())
"""


def write_estimator(top="", inside="", file="mine.py"):
    write(file, ESTIMATOR.format(top=top, inside=inside))


def install(name, version, source, requires="", folder="libraries"):
    """As `pip install --target` does. The library has no `__version__`, and its distribution another name."""
    for old in Path(folder).glob(f"the_{name}-*"):
        shutil.rmtree(old)
    write(f"{folder}/{name}/__init__.py", source)
    about = f"{folder}/the_{name}-{version}.dist-info"
    write(f"{about}/METADATA", f"Name: the-{name}\nVersion: {version}\n" + requires)
    write(f"{about}/RECORD", f"{name}/__init__.py,,\n")


def in_a_new_process(*arguments, folder="libraries"):
    new_store()
    with Python(WITH_LIBRARIES, Path(folder).absolute(), *arguments) as process:
        printed = process.stdout.read()
        assert process.wait() == 0, process.messages()
    return printed


def level_and_fits(folder="libraries"):
    in_a_new_process(*MINE, "output=out", folder=folder)
    result = read_result(Path("out"))
    return result.predictions["0"].test["mine"][0], result.manifest.member_fits


def predicted_level():
    call("predict", "latest", "table.csv", "-o", "answers.csv")
    return pd.read_csv("answers.csv")["prediction"][0]


def test_an_upgrade_of_a_wrapped_library_or_of_what_that_requires_misses_the_cache():
    save()
    write_estimator("from engine import LEVEL")
    install("gears", "1.0", "LEVEL = 1")
    install("engine", "1.0", "from gears import LEVEL", "Requires-Dist: the-gears>=1\n")
    assert [level_and_fits(), level_and_fits()] == [(1, 3), (1, 0)]
    install("gears", "2.0", "LEVEL = 2")
    assert level_and_fits() == (2, 3)
    install("engine", "2.0", "LEVEL = 3")
    assert "versions: the-engine 1.0 -> 2.0" in in_a_new_process("rerun", "latest")
    assert level_and_fits() == (3, 3)


def test_so_does_an_upgrade_of_a_library_that_is_imported_on_use():
    save()
    write_estimator(inside="import importlib; LEVEL = importlib.import_module('engine').LEVEL")
    for level in (1, 2):
        install("engine", f"{level}.0", f"LEVEL = {level}")
        assert level_and_fits() == (level, 3)


def test_a_library_with_no_record_of_its_version_is_known_by_its_source():
    save()
    write_estimator("from engine import LEVEL")
    write("site-packages/engine/__init__.py", "from engine.parts import LEVEL")
    for level in (1, 2):
        write("site-packages/engine/parts.py", f"LEVEL = {level}")
        assert level_and_fits("site-packages") == (level, 3)


def test_hashing_executes_nothing_and_still_sees_every_edit():
    save()
    script = "open('executed', 'w')\nraise SystemExit\n"
    unused = "def unused():\n    import script, unfinished, tools.deep.part\n    from ... import beyond"
    write_estimator(f"LEVEL = 1\n{unused}")
    files = {"script.py": f"import further\n{script}", "unfinished.py": "def ("}
    files |= dict.fromkeys(["further.py", "tools/__init__.py", "tools/deep/part.py"], script)
    for file, source in files.items():
        write(file, source)
    assert [evaluate(*MINE).manifest.member_fits for _ in range(2)] == [3, 0]
    for file, source in files.items():
        write(file, source + "# Edited.")
        assert evaluate(*MINE).manifest.member_fits == 3, file
    call(*MINE)
    call("fit", "latest")
    assert not Path("executed").exists()


def test_an_edit_to_a_module_that_is_imported_on_use_gives_the_new_numbers():
    save()
    write_estimator(inside="from knobs import LEVEL")
    for level in (1, 2):
        write("knobs.py", f"LEVEL = {level}")
        np.testing.assert_array_equal(evaluate(*MINE).predictions["0"].test["mine"], level)


def test_a_library_on_the_path_is_required_by_a_model_and_not_copied():
    save()
    install("mine", "1.0", ESTIMATOR.format(top="LEVEL = 4", inside=""))
    in_a_new_process(*MINE)
    in_a_new_process("fit", "latest")
    assert in_a_new_process("predict", "latest", "table.csv").split()[1] == "4.0"
    assert not list(Path("mlruns").rglob("*.py"))
    assert "the-mine==1.0" in next(Path("mlruns").rglob("requirements.txt")).read_text()


def test_a_source_tree_on_the_path_is_carried_whatever_else_it_holds(monkeypatch):
    save()
    top = "from pathlib import Path\nLEVEL = Path(__file__).with_name('level.txt').read_text()"
    write_estimator(top, file="source/mine/__init__.py")
    write("source/mine/level.txt", "5")
    write("source/mine/.env", "SECRET=1")
    write("source/mine/environment/pyvenv.cfg", "")
    Path("source/mine/dangling").symlink_to("nowhere")
    Path("source/mine/loop").symlink_to("..")
    os.mkfifo("source/mine/pipe")
    monkeypatch.syspath_prepend("source")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "source/mine/store")
    call(*MINE)
    call("fit", "latest")

    [code] = Path("source/mine/store").rglob("code")
    assert {file.name for file in (code / "mine").iterdir()} == {"__init__.py", "level.txt"}
    Path("source/mine/__init__.py").unlink()
    Path("source/mine/level.txt").unlink()
    del sys.modules["mine"]
    assert predicted_level() == 5


def test_runs_that_differ_only_in_their_learners_have_the_same_code_and_versions():
    save()
    write_estimator("import yaml\nLEVEL = 1")
    call(*QUICK, "name=shipped")
    call(*QUICK, DEFINITION, "learners=[ridge,mine]", "name=mine")
    call(*QUICK, probe("plain", "Plain"), "learners=[ridge,plain]", "name=plain")
    assert "versions of the code" not in " ".join(call("compare").stdout.split())
    changed = call("rerun", "mine", "learners=[ridge]").stdout.partition("changed:\n")[2]
    assert [line.split()[0] for line in changed.splitlines()] == ["settings:"]

    write_estimator("import yaml\nLEVEL = 2")
    call(*QUICK, DEFINITION, "learners=[knn,mine]", "name=edited")
    assert "versions of the code" in " ".join(call("compare", "mine", "edited").stdout.split())


def test_release_1s_single_digest_counts_only_between_runs_of_the_same_classes():
    save()
    ridge, knn = evaluate(*QUICK, "learners=ridge"), evaluate(*QUICK, "learners=knn")

    def old(run, digest):
        return replace(run, manifest=replace(run.manifest, code_digests={}, code_fingerprint=digest))

    assert not code_differs(old(ridge, "a"), old(knn, "b"))
    assert not code_differs(old(ridge, "a"), old(ridge, "a"))
    assert code_differs(old(ridge, "a"), old(ridge, "b"))
    assert code_differs(old(ridge, "a"), ridge)
