import subprocess
import sys
from importlib import metadata

import pytest

from stacklab.cli.main import COMMANDS
from tests.commands import call


def test_help_teaches_and_loads_no_heavy_library():
    script = (
        "import contextlib, sys; from stacklab.cli.main import COMMANDS, main; main(['--help'])\n"
        "for command in COMMANDS:\n"
        "    with contextlib.suppress(SystemExit): main([command, '--help'])\n"
        "print(sorted({'mlflow', 'sklearn', 'xgboost', 'pandas', 'hydra'} & set(sys.modules)))"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert shown.splitlines()[-1] == "[]"
    assert "stacklab data=file data.path=" in shown
    assert all(f"usage: stacklab {command}" in shown for command in COMMANDS)


def test_version():
    assert call("--version").stdout == f"stacklab {metadata.version('stacklab')}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["reprot"], "Did you mean 'report'?"),
        (["--quick"], "Unknown argument '--quick'"),
        (["--config-dir", "nowhere"], "no folder 'nowhere'"),
        (["learners=[rigde]"], "Did you mean 'ridge'?"),
        (["-m", "meta=nnls,logistic"], "In the job meta=logistic"),
        (["-m", "tracking.uri=http://ann:secret@127.0.0.1:9", "seed=0,x"], "seed=x is not valid"),
    ],
)
def test_a_mistake_gets_one_line_before_anything_is_fitted_or_stored(arguments, message, tmp_path):
    done = call(*arguments, check=False)
    [line] = done.stderr.splitlines()
    assert message in line
    assert "secret" not in line
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (1, "", [])


@pytest.mark.parametrize("options", [["--tracking-uri", "store"], ["--tracking-uri=store"]])
def test_options_may_come_before_the_command(options, tmp_path):
    assert str(tmp_path / "store" / "cache") in call(*options, "cache").stdout
