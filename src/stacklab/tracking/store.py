"""An open MLflow store, local or remote. Nothing here touches MLflow's global tracking URI or active run."""

import os
import sqlite3
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import requests
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.entities import PagedList
from sqlalchemy.exc import SQLAlchemyError

from stacklab.core.errors import StacklabError, describe
from stacklab.tracking import database
from stacklab.tracking.liveness import is_abandoned
from stacklab.tracking.location import Location, without_credentials

RUN_TAG = "stacklab.format_version"
"""Tells our runs from others in a shared store."""

_SECONDS_TO_WAIT_FOR_A_SERVER = 5
_RETRIES = "MLFLOW_HTTP_REQUEST_MAX_RETRIES"

Item = TypeVar("Item")


@dataclass(frozen=True)
class Store:
    location: Location
    client: MlflowClient

    def experiments(self) -> list[Experiment]:
        return list(_every_page(self.client.search_experiments))

    def search_runs(
        self, experiments: list[Experiment], condition: str = "", runs_per_page: int = 100
    ) -> Iterator[Run]:
        """Our runs, newest first, fetched as they are needed. Users' text never belongs in `condition`."""
        query = " AND ".join(filter(None, [f"tags.`{RUN_TAG}` != ''", condition]))
        ids = [experiment.experiment_id for experiment in experiments]
        return _every_page(partial(self.client.search_runs, ids, query, max_results=runs_per_page))

    def files(self, artifact_uri: str) -> ArtifactRepository:
        # The client's own artifact calls remember a run's folder by its id, which a copy shares with its original.
        return get_artifact_repository(self.reachable(artifact_uri), tracking_uri=self.location.uri)

    def reachable(self, artifact_uri: str) -> str:
        """The place where these files are now.

        The database may hold another path if the store was moved while read-only, or if it has two paths.
        """
        root = self.location.database and database.remembered_root(self.location.database)
        if root and f"{artifact_uri}/".startswith(f"{root}/"):
            return f"{self.location.artifact_root}{artifact_uri.removeprefix(root)}"
        return artifact_uri

    def check_files(self, artifact_uri: str) -> None:
        """Write a file there and delete it, so that a problem is found before the fitting."""
        with tempfile.TemporaryDirectory() as scratch, _one_retry():
            trial = Path(scratch) / f"trial-{uuid.uuid4().hex}"
            trial.write_text("stacklab can write here.")
            try:
                files = self.files(artifact_uri)
                files.log_artifact(str(trial))
            except Exception as error:  # Each kind of storage has a library, and errors, of its own.
                advice = " Install the package that MLflow needs for it." if isinstance(error, ImportError) else ""
                message = f"Cannot write files to {artifact_uri}: {describe(error).rstrip('.')}.{advice}"
                raise StacklabError(without_credentials(message)) from None
            with suppress(Exception):  # Some users may write and not delete.
                files.delete_artifacts(trial.name)

    def check_database(self) -> None:
        """Refuse a local store that may only be read."""
        if self.location.database is None or self.location.artifact_root is None:
            return
        try:
            database.follow_move(self.location.database, self.location.artifact_root)
        except (OSError, sqlite3.OperationalError) as error:
            raise StacklabError(
                f"Cannot write to the store at {self.location.display}: {describe(error)}. "
                "If it is read-only, work on a copy of its folder."
            ) from error

    def exclusive(self) -> AbstractContextManager:
        """A lock that makes other commands on a local store wait."""
        return database.lock(self.location.database) if self.location.database else nullcontext()


def open_store(location: Location, create: bool = True) -> Store:
    """Open the store. Unless it is read-only, repair its paths after a move and close the runs of dead processes."""
    with explained(location):
        check_server(location)
        if location.is_missing:
            _create_database(location, create)
        has_moved = location.database is not None and _mend_paths(location, location.database)
        store = Store(location, MlflowClient(location.uri, registry_uri=location.uri))
        _close_dead_runs(store, has_moved)
    return store


@contextmanager
def explained(location: Location) -> Iterator[None]:
    """Turns a failure of the store into one line that names it and holds no password."""
    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error, requests.RequestException) as error:
        cause = without_credentials(str(error).strip()).partition("\n")[0]
        # Not chained, because a traceback would show the original message with the password in it.
        raise StacklabError(f"Cannot use the MLflow store at {location.display}: {cause}") from None


def _create_database(location: Location, create: bool) -> None:
    if not create:
        raise StacklabError(
            f"There are no runs yet: no store at {location.display}. "
            "Start one with `stacklab run`, or name another store with --tracking-uri."
        )
    if location.database and location.artifact_root:
        database.create(location.database, location.artifact_root)


def _mend_paths(location: Location, file: Path) -> bool:
    """Returns whether the store was last opened under another path."""
    root = database.remembered_root(file)
    if location.artifact_root and root != location.artifact_root:
        with suppress(OSError, sqlite3.OperationalError):  # It is read-only, and `Store.reachable` finds its files.
            database.follow_move(file, location.artifact_root)
    return root not in (None, location.artifact_root)


def check_server(location: Location) -> None:
    """Fail at once if the server does not answer. MLflow would retry a wrong address for minutes."""
    if not location.is_server:
        return
    try:
        requests.get(f"{location.uri}/health", timeout=_SECONDS_TO_WAIT_FOR_A_SERVER, allow_redirects=False)
    except requests.exceptions.SSLError:
        return  # Something answers. Only MLflow knows the user's certificate settings, so let it decide.
    except requests.RequestException:
        raise StacklabError(
            f"Cannot reach the MLflow server at {location.display}. Check that it is running, and the address in "
            "tracking.uri, --tracking-uri or MLFLOW_TRACKING_URI."
        ) from None


def _close_dead_runs(store: Store, has_moved: bool) -> None:
    for run in list(store.search_runs(store.experiments(), "attributes.status = 'RUNNING'")):
        # Someone who may only read the store must still be able to open it.
        with suppress(MlflowException, OSError), store.exclusive():
            # The status is read again, since the owner may have finished the run and exited after the search.
            run_id = run.info.run_id
            if is_abandoned(store.location, run, has_moved) and store.client.get_run(run_id).info.status == "RUNNING":
                store.client.set_terminated(run_id, "KILLED")


@contextmanager
def _one_retry() -> Iterator[None]:
    """Let MLflow retry only once. It would retry a server's unwritable folder for minutes."""
    is_users_choice = _RETRIES in os.environ
    os.environ.setdefault(_RETRIES, "1")
    try:
        yield
    finally:
        if not is_users_choice:
            os.environ.pop(_RETRIES, None)


def _every_page(search: Callable[..., PagedList[Item]]) -> Iterator[Item]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
