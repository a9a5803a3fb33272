"""An export names no folder of its author's, and with --no-data holds no cell of the table."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.commands import call
from tests.experiment.lab import write

PLACE = "lovelace_lab"
CELLS = ["Aardvark", "Zebra", "Quimper", "Ystad", "unmeasurable"]
FAILING = """
from pathlib import Path
from sklearn.base import BaseEstimator, ClassifierMixin

assert Path(__file__).with_name("limits.json").read_text()


class Failing(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise ValueError(f"{X['town'].iloc[0]} is unknown to {__file__}")

    def predict(self, X): ...

    predict_proba = predict
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp(PLACE)
    rng = np.random.default_rng(0)
    size = rng.normal(size=90).round(7)
    table = pd.DataFrame({"size": size.astype(str), "town": rng.choice(CELLS[2:4], 90)})
    table["kind"] = np.where(size + rng.normal(size=90) > 0, *CELLS[:2])
    table.loc[3, "size"] = CELLS[4]
    write(folder / "blind_parts/__init__.py", FAILING)
    write(folder / "blind_parts/limits.json", "{}")
    table.to_csv(folder / "blind_parts/animals.csv", index=False)
    write(folder / "sides.csv", "only\n" + "train\ntrain\ntest\n" * 30)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        call(
            *(f"data.path={folder}/blind_parts/animals.csv", "data.target=kind", f"data.positive={CELLS[0]}"),
            *(f"splits.path={folder}/sides.csv", f"output={folder}/out", f"tracking.uri={folder}/mlruns"),
            "+learner.failing={classification:{_target_:blind_parts.Failing},preprocess:none}",
            *("learners=[linear,failing]", "meta=[logistic,mlr]", "passthrough=true", "costs={false_negative:3}"),
            *("tuning=none", "folds.k=2", "n_jobs=1"),
            cwd=folder,
        )
        call("fit", "latest", cwd=folder)
    return folder


def files_with(words, folder):
    def content(file):
        if file.suffix == ".parquet":
            return pd.read_parquet(file).to_csv().encode()
        if file.suffix == ".skops":
            archive = zipfile.ZipFile(io.BytesIO(file.read_bytes()))
            return b"".join(map(archive.read, archive.namelist()))
        return file.read_bytes()

    files = [file for file in Path(folder).rglob("*") if file.is_file()]
    return {file.name for file in files if any(word.encode() in content(file) + bytes(file) for word in words)}


def test_with_the_data_it_names_no_folder(project):
    assert {"manifest.json", "config.yaml", "failures.csv", "report.html"} <= files_with([PLACE], project / "out")
    call("export", "latest", "-o", Path("paper").resolve(), cwd=project)
    assert files_with([PLACE], "paper") == set()
    assert "animals.csv" in files_with(CELLS, "paper")
    assert "The scores match" in call("rerun", "paper", "--check").stdout


def test_without_the_data_it_holds_no_cell_and_still_repeats(project):
    assert {"weights.csv", "failures.csv", "manifest.json", "config.yaml"} <= files_with(CELLS, project / "out")
    call("export", "latest", "--no-data", "-o", Path("paper").resolve(), cwd=project)
    numbers = list(pd.read_csv(project / "blind_parts/animals.csv")["size"])
    assert files_with([PLACE, *CELLS, *numbers], "paper") == set()
    assert not [file for file in Path("paper").rglob("*") if file.suffix in (".parquet", ".skops")]
    assert Path("paper/code/blind_parts/limits.json").exists()
    assert "rerun . --check data.path=FILE" in Path("paper/README.md").read_text()
    rerun = call("rerun", "paper", "--check", f"data.path={project}/blind_parts/animals.csv")
    assert "The scores match" in rerun.stdout
