"""MLflow's web UI on a store, and the link to its runs table."""

import json
import logging
import os
import socket
import warnings
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import uvicorn
from mlflow.entities import Run
from mlflow.exceptions import MlflowException

from stacklab.core.errors import StacklabError
from stacklab.core.names import SELECT_BEST
from stacklab.tracking.recording import METRIC_TAG, SWEPT_TAGS
from stacklab.tracking.store import Store, explained

HOST = "127.0.0.1"

_SECONDS_FOR_OPEN_REQUESTS = 2
_RECENT_RUNS = 100
_MOST_SWEPT_COLUMNS, _LETTER_WIDTH = 4, 7
_VIEW = "stacklab"
_NAME_COLUMN = "attributes.`Run Name`"
_DATASET_COLUMN = "attributes.`Dataset`"


def runs_page(store: Store, experiment: str | None = None) -> str:
    """The path and query of the link to an experiment's runs table, by default that of the one used last."""
    with explained(store.location):
        experiments = [each for each in store.experiments() if experiment in (None, each.name)]
        recent = list(islice(store.search_runs(experiments), _RECENT_RUNS)) if experiments else []
    if not recent:
        return "/#/experiments?workflowType=machine_learning"
    experiment_id = recent[0].info.experiment_id
    page = f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    state = json.dumps(_table_with_scores([run for run in recent if run.info.experiment_id == experiment_id]))
    view = json.dumps({"name": "Scores", "createdAt": recent[0].info.start_time, "state": state})
    try:
        store.client.set_experiment_tag(experiment_id, f"mlflow.sharedViewState.{_VIEW}", view)
    except MlflowException:
        return page  # A store that may only be read still has the plain table.
    # A saved view is lost after Back, but a remote server offers nothing better. Ours uses `_index_page`.
    return f"{page}&viewStateShareKey={_VIEW}" if store.location.is_server else page


def listen(port: int) -> socket.socket:
    """A socket on this machine's loopback address."""
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else "no such port"
        raise StacklabError(f"Cannot serve on port {port}: {cause}. Choose another with --port.") from error


def serve(store: Store, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Serve the UI until a signal stops it.

    `mlflow ui` starts child processes that can outlive it. Serving from this process leaves nothing behind.
    """
    from mlflow.server import constants

    location = store.location
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = location.uri
    os.environ[constants.REGISTRY_STORE_URI_ENV_VAR] = location.uri
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = location.artifact_root or location.folder.as_uri()
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    config = uvicorn.Config(
        "mlflow.server.fastapi_app:app", log_level="critical", timeout_graceful_shutdown=_SECONDS_FOR_OPEN_REQUESTS
    )
    with warnings.catch_warnings(action="ignore"):  # Deprecations inside MLflow are nothing a user can act on.
        config.load()
    from mlflow.server import app

    app.view_functions["serve"] = lambda: _index_page(store, Path(str(app.static_folder)))
    # The UI first asks for a presigned link to each file, and then fetches it the plain way.
    logging.getLogger("mlflow.server.handlers").addFilter(lambda record: "presigned" not in record.getMessage().lower())
    # The socket is listening already, so a browser that comes at once only waits a moment.
    on_ready()
    uvicorn.Server(config).run(sockets=[listener])


def _index_page(store: Store, static_files: Path) -> str:
    """MLflow's page, with a script that first gives the browser's own settings the score columns."""
    tables = {}
    for experiment in store.experiments():
        if runs := list(islice(store.search_runs([experiment]), _RECENT_RUNS)):
            tables[experiment.experiment_id] = _table_with_scores(runs)
    as_data = json.dumps(tables).replace("<", "\\u003c")  # A metric's name must not end the script.
    script = f"<script>({Path(__file__).with_name('ui_defaults.js').read_text('utf-8')})({as_data})</script>"
    return (static_files / "index.html").read_text("utf-8").replace("</head>", f"{script}</head>", 1)


def _table_with_scores(runs: list[Run]) -> dict[str, Any]:
    """A state of the runs table. MLflow's default shows no metric."""
    metrics = sorted({run.data.tags[METRIC_TAG] for run in runs if METRIC_TAG in run.data.tags})
    scores = [f"metrics.`{key}`" for metric in metrics for key in (metric, f"{metric}/{SELECT_BEST}")]
    keys = dict.fromkeys(key for run in runs for key in sorted(run.data.tags) if key.startswith(f"{SWEPT_TAGS}."))
    swept = {f"tags.`{key}`": max(160, 60 + _LETTER_WIDTH * len(key)) for key in islice(keys, _MOST_SWEPT_COLUMNS)}
    widths = {_NAME_COLUMN: 340, **dict.fromkeys(scores, 170), **swept, _DATASET_COLUMN: 160}
    # The UI applies widths only to the columns whose order is given.
    return {"selectedColumns": [_DATASET_COLUMN, *scores, *swept], "columnOrder": list(widths), "columnWidths": widths}
