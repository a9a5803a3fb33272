import shlex
import subprocess
import sys

import pytest

from stacklab.core.errors import StacklabError
from stacklab.tracking.location import locate, without_credentials


def test_the_argument_wins_over_the_environment_which_wins_over_the_default(tmp_path, monkeypatch):
    assert locate(None).database == tmp_path / "mlruns" / "mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "shared")
    assert locate(None).cache == tmp_path / "shared" / "cache"
    assert locate("mine").cache == tmp_path / "mine" / "cache"
    assert list(tmp_path.iterdir()) == []


def test_every_spelling_of_a_folder_is_the_same_store(tmp_path):
    folder = tmp_path / "my runs"
    spellings = ["my runs", "./my runs/", str(folder), folder.as_uri(), "file:my runs", "my runs/mlflow.db"]
    spellings += ["sqlite:///my runs/mlflow.db", f"sqlite:///{folder}/mlflow.db", "sqlite:///my%20runs/mlflow.db"]
    assert {locate(spelling).database for spelling in spellings} == {folder / "mlflow.db"}


@pytest.mark.parametrize("uri", ["it's 100%20 ?", "sqlite:///other.sqlite"])
def test_the_uri_and_the_ui_hint_lead_back_to_the_store(uri):
    location = locate(uri)
    assert locate(location.uri) == location
    assert locate(shlex.split(location.command("ui"))[-1]) == location
    assert locate("mlruns").command("ui") == "stacklab ui"


def test_a_server_has_a_local_cache_and_is_shown_without_its_password(tmp_path):
    location = locate("https://ann:s3cret@mlflow.example/")
    assert not location.is_local
    assert location.cache == tmp_path / "mlruns" / "cache"
    assert location.display == "https://mlflow.example"
    assert "s3cret" in location.uri
    assert "s3cret" not in repr(location)


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("http://ann:pw@host:5000/x", "http://host:5000/x"),
        ("https://token@host", "https://host"),
        ("postgresql+psycopg://ann:p@s/s#w@db/runs", "postgresql+psycopg://db/runs"),
        ("both http://a:b@one and 'http://c:d@two' failed", "both http://one and 'http://two' failed"),
        ("mysql://db/runs?user=ann&password=pw&x=1", "mysql://db/runs?user=ann&password=***&x=1"),
        ("http://host:5000/ann@home", "http://host:5000/ann@home"),
        ("sqlite:////data/ann@home/mlflow.db", "sqlite:////data/ann@home/mlflow.db"),
        ("write to ann@example.org", "write to ann@example.org"),
    ],
)
def test_credentials_and_nothing_else_are_removed(text, clean):
    assert without_credentials(text) == clean


@pytest.mark.parametrize(
    ("uri", "advice"),
    [("localhost:5000", "http://localhost:5000"), ("sqlite://x.db", "sqlite:///PATH"), ("sqlite:///:memory:", "PATH")],
)
def test_a_slip_in_the_uri_is_refused(uri, advice):
    with pytest.raises(StacklabError, match=advice):
        locate(uri)


def test_locating_a_store_turns_telemetry_off_and_loads_no_mlflow(monkeypatch):
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    script = (
        "import os, sys, stacklab.tracking.location\n"
        "print(os.environ['MLFLOW_DISABLE_TELEMETRY'], 'mlflow' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["true", "False"]
