"""Real Python processes that start at once: each is forked from one that has spent the seconds of importing."""

import atexit
import gc
import importlib
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache
from pathlib import Path

import psutil

BLANK_REPORTS = "STACKLAB_TESTS_BLANK_REPORTS"
"""If this variable is set, a process draws no report."""

_SLOW_IMPORTS = [
    *("stacklab.cli.main", "stacklab.commands.launching", "stacklab.commands.final_fit", "stacklab.tracking.ui"),
    *("mlflow.pyfunc.scoring_server", "sqlalchemy.dialects.sqlite", "alembic.command", "sklearn.tree"),
    *("stacklab.tracking.models", "stacklab.commands.running", "stacklab.report.page"),
    *("mlflow.store.tracking.sqlalchemy_store", "sklearn.linear_model", "sklearn.neighbors", "matplotlib.figure"),
]
_LONGEST_MESSAGE = 2**20


class Python(psutil.Process):
    """`python -c script arguments` in the working folder, in a process group of its own. It is used like a Popen."""

    def __init__(self, script, *arguments):
        (stdin, to_stdin), (from_stdout, stdout), (from_stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        start = {"script": script, "arguments": list(map(str, arguments)), "folder": str(Path.cwd())}
        super().__init__(_ask(start | {"environment": dict(os.environ)}, [stdin, stdout, stderr]))
        for end in (stdin, stdout, stderr):
            os.close(end)
        self.stdin, self.stdout, self.stderr = os.fdopen(to_stdin, "w"), os.fdopen(from_stdout), os.fdopen(from_stderr)
        self.returncode = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.poll() is None:
            self.kill()
        self.wait()
        for stream in (self.stdin, self.stdout, self.stderr):
            stream.close()

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask({"poll": self.pid})
        return self.returncode

    def wait(self, timeout=300):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            assert time.monotonic() < deadline, "The process does not end."
            time.sleep(0.02)
        return self.returncode

    def messages(self):
        """Its standard error, once it has ended."""
        self.wait()
        return self.stderr.read()


def start_command(*arguments):
    return Python("import sys; from stacklab.cli.main import main; sys.exit(main())", *arguments)


@cache
def _connection():
    ours, theirs = socket.socketpair()
    with theirs:
        # With -P, the folder of the tests does not hide installed packages.
        server = subprocess.Popen([sys.executable, "-P", __file__], stdin=theirs, cwd=os.sep)
    atexit.register(server.wait)
    atexit.register(server.kill)
    return ours


def _ask(request, streams=()):
    socket.send_fds(_connection(), [f"{json.dumps(request)}\n".encode()], streams)
    return json.loads(_connection().recv(_LONGEST_MESSAGE))


def _serve():
    """Returns only in a new process, with the request that started it."""
    with socket.socket(fileno=os.dup(0)) as connection:
        while True:
            message, streams, *_ = socket.recv_fds(connection, _LONGEST_MESSAGE, 3)
            if not message:
                sys.exit()
            while not message.endswith(b"\n"):
                message += connection.recv(_LONGEST_MESSAGE)
            request = json.loads(message)
            if "poll" in request:
                ended, status = os.waitpid(request["poll"], os.WNOHANG)
                answer = os.waitstatus_to_exitcode(status) if ended else None
            elif (answer := os.fork()) == 0:
                return request, streams
            for stream in streams:
                os.close(stream)
            connection.sendall(json.dumps(answer).encode())


def _become(request, streams):
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # Tests that run in a shell's background inherit SIG_IGN.
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    # The old objects remember what kind of file they had.
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", buffering=1, closefd=False) for number in (1, 2))
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    tempfile.tempdir = None
    if BLANK_REPORTS in os.environ:
        sys.modules["stacklab.report.page"].render_report = lambda result: ""
    sys.argv = ["-c", *request["arguments"]]
    del sys.modules["__main__"].__file__  # Else Dask's workers would import this file.
    exec(request["script"], {"__name__": "__main__"})


def _warm_up():
    """Do the work that every process would otherwise do on first use."""
    from hydra.core.plugins import Plugins
    from sqlalchemy.orm import configure_mappers

    from stacklab.learners.catalog import read_catalog

    for group in ("learner", "meta_learner"):
        read_catalog(group)
    Plugins.instance()
    with warnings.catch_warnings(action="ignore"):
        configure_mappers()


if __name__ == "__main__":
    gc.disable()
    for module in _SLOW_IMPORTS:
        importlib.import_module(module)
    _warm_up()
    gc.freeze()
    gc.enable()
    _become(*_serve())
