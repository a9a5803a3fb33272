"""Built-in tables, simulations and OpenML."""

import hashlib
import io
import json
import math
import subprocess
import sys
import urllib.error
import urllib.request
import urllib.response

import numpy as np
import pandas as pd
import pytest
import yaml

from stacklab.core.errors import StacklabError, StacklabWarning
from stacklab.core.paths import CONF
from stacklab.data.load import load_dataset
from stacklab.data.settings import DataSettings
from stacklab.data.sources import BUILTIN
from tests.data.samples import houses, save


def shipped(name, seed=0, **changes):
    values = yaml.safe_load((CONF / "data" / f"{name}.yaml").read_text(encoding="utf-8"))
    return load_dataset(DataSettings.parse(values | changes), seed)


@pytest.mark.parametrize(
    ("name", "target", "shape", "classes"),
    [
        ("boston", "medv", (506, 13), 0),
        ("ozone", "ozone", (361, 12), 0),
        ("concrete", "compressive_strength", (1030, 8), 0),
        ("sonar", "Class", (208, 60), 2),
        ("glass", "Type", (214, 9), 6),
        ("vehicle", "Class", (846, 18), 4),
        ("titanic", "survived", (1046, 5), 2),
    ],
)
def test_a_built_in_table_is_what_pandas_reads(name, target, shape, classes):
    rows, expected = shipped(name).rows, pd.read_csv(BUILTIN / f"{name}.csv")
    assert (rows.X.shape, rows.task.width) == (shape, classes or 1)
    pd.testing.assert_frame_equal(rows.X, expected.drop(columns=target), check_dtype=False, rtol=1e-14)
    assert (rows.task.labels[rows.y] if classes else rows.y).tolist() == pytest.approx(expected[target].tolist())


def test_a_built_in_table_takes_the_other_keys():
    features = shipped("boston", target="nox", drop=["black"]).rows.X
    assert "medv" in features
    assert not {"nox", "black"} & set(features)


@pytest.mark.parametrize("values", [{"builtin": "bostn"}, {"simulation": "sim_9"}])
def test_a_mistyped_name_gets_a_suggestion(values):
    with pytest.raises(StacklabError, match="Did you mean"):
        load_dataset(DataSettings(**values), seed=0)


def test_reading_a_csv_imports_no_slow_library():
    script = (
        "import sys; from stacklab.data.load import DataSettings, load_dataset;"
        f"load_dataset(DataSettings(path={save(houses())!r}, target='price'), 0);"
        "load_dataset(DataSettings(builtin='boston'), 0); print(*sys.modules)"
    )
    modules = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )
    assert modules & {"pandas", "sklearn", "scipy", "mlflow", "hydra", "xgboost", "pyarrow.parquet"} == {"pandas"}


SIGNALS = {
    "sim_1": lambda x: [-2, 0, 2.55, 0.55, 4.55, 3.55][sum(x > edge for edge in (-3, -2, 0, 2, 3))],
    "sim_2": lambda x: 6 + x * (0.4 + x * (-0.36 + x * 0.005)),
    "sim_3": lambda x: 2.83 * math.sin(math.pi / 2 * x),
    "sim_4": lambda x: 4 * math.sin(3 * math.pi * x) if x > 0 else 0,
}


def test_the_simulations_follow_their_formulas():
    noises = []
    for name, signal in SIGNALS.items():
        rows = shipped(name).rows
        noises.append(rows.y - rows.X.x.map(signal).to_numpy())
        assert rows.X.shape == (10_100, 1)
        assert rows.X.x.quantile([0, 0.25, 0.5, 1]).tolist() == pytest.approx([-4, -2, 0, 4], abs=0.1)
        assert 1 - noises[-1].var() / rows.y.var() == pytest.approx(0.8, abs=0.02)
    # One seed gives one noise, so the least slip in a formula leaves a difference.
    assert np.ptp(noises, axis=0).max() < 1e-12
    assert (noises[0].mean(), noises[0].std()) == pytest.approx((0, 1), abs=0.03)


def test_a_draw_depends_on_its_seed_and_not_on_the_number_of_test_rows():
    first = shipped("sim_3", seed=1, n_test=5).rows.y
    assert shipped("sim_3", seed=1, n_test=50).rows.y[:105].tolist() == first.tolist()
    assert not np.isin(shipped("sim_3", seed=2, n_test=5).rows.y, first).any()


class OpenML(urllib.request.BaseHandler):
    """Answers scikit-learn's fetcher in place of the network, with one dataset."""

    handler_order = 0
    arff = (
        "@relation plants\n@attribute height numeric\n@attribute soil {1,2,3}\n@attribute kind {fern,moss}\n@data\n"
        + "1.5,1,fern\n?,2,moss\n2.25,3,moss\n" * 4
    ).encode()

    def default_open(self, request):
        url = request.full_url
        if "/data/8" in url:
            raise urllib.error.HTTPError(url, 412, "Unknown dataset", {}, None)
        body = self.arff if url.endswith(".arff") else json.dumps(self.about()).encode()
        return urllib.response.addinfourl(io.BytesIO(body), {}, url, 200)

    def about(self):
        description = {"id": "7", "name": "plants", "version": "1", "format": "ARFF", "status": "active"}
        description |= {"url": "https://openml.invalid/plants.arff", "description": "", "file_id": "7"}
        description["md5_checksum"] = hashlib.md5(self.arff).hexdigest()
        features = [
            {"index": str(index), "name": name, "data_type": kind, "is_target": str(name == "kind").lower()}
            | {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
            for index, (name, kind) in enumerate({"height": "numeric", "soil": "nominal", "kind": "nominal"}.items())
        ]
        return {
            "data_set_description": description,
            "data_features": {"feature": features},
            "data_qualities": {"quality": []},
            "data": {"dataset": [{"did": 7, "version": 1}]},
        }


@pytest.fixture
def openml(tmp_path, monkeypatch):
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    opener = urllib.request.OpenerDirector()  # It has no other handler, so nothing can reach the network.
    opener.add_handler(OpenML())
    urllib.request.install_opener(opener)
    yield
    urllib.request.install_opener(None)


@pytest.mark.parametrize("identifier", [7, "plants"])
def test_openml_gives_its_name_target_and_categories(openml, identifier):
    dataset = shipped("openml", id=identifier)
    assert (dataset.name, dataset.source, dataset.settings.target) == ("plants", "openml:7", "kind")
    expected = pd.DataFrame({"height": [1.5, np.nan, 2.25] * 4, "soil": ["1", "2", "3"] * 4})
    pd.testing.assert_frame_equal(dataset.rows.X, expected)
    assert dataset.rows.task.labels[dataset.rows.y].tolist() == ["fern", "moss", "moss"] * 4


def test_openmls_warning_of_a_withdrawn_dataset_is_passed_on(openml, monkeypatch):
    about = OpenML().about()
    about["data_set_description"]["status"] = "deactivated"
    monkeypatch.setattr(OpenML, "about", lambda self: about)
    with pytest.warns(StacklabWarning, match="OpenML dataset 7.*inactive"):
        shipped("openml", id=7)


def test_openml_takes_another_target(openml):
    assert shipped("openml", id=7, target="soil").rows.task.labels.tolist() == [1, 2, 3]


def test_an_unknown_openml_id_is_named(openml):
    with pytest.raises(StacklabError, match=r"data\.id: OpenML dataset 8 could not be fetched"):
        shipped("openml", id=8)
