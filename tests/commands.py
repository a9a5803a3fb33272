"""Running the command, as a real process or, much faster, in this one."""

import contextlib
import io
import subprocess
import sys
from pathlib import Path

from stacklab.cli.main import main

COMMAND = [str(Path(sys.executable).with_name("stacklab"))]


def stacklab(*args, cwd=None, check=True, **options):
    done = subprocess.run([*COMMAND, *map(str, args)], cwd=cwd, capture_output=True, text=True, timeout=500, **options)
    return _checked(done, check)


def call(*args, cwd=None, check=True):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.chdir(cwd or "."), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
    return _checked(subprocess.CompletedProcess(args, status, out.getvalue(), err.getvalue()), check)


def _checked(done, check):
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done
