"""An open MLflow store, local or remote. Nothing here touches MLflow's global tracking URI or active run."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import requests
from mlflow import MlflowClient
from mlflow.entities import Experiment, Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.entities import PagedList
from sqlalchemy.exc import SQLAlchemyError

from stacklab.core.errors import StacklabError
from stacklab.tracking import database
from stacklab.tracking.liveness import owner_is_dead
from stacklab.tracking.location import Location, without_credentials

RUN_TAG = "stacklab.format_version"
"""Tells our runs from others in a shared store."""

_SECONDS_TO_WAIT_FOR_A_SERVER = 5
_RUNS_PER_PAGE = 100

Item = TypeVar("Item")


@dataclass(frozen=True)
class Store:
    location: Location
    client: MlflowClient

    def experiments(self) -> list[Experiment]:
        return list(_every_page(self.client.search_experiments))

    def search_runs(self, experiments: list[Experiment], condition: str = "") -> Iterator[Run]:
        """Our runs, newest first, fetched as they are needed. Users' text never belongs in `condition`."""
        query = " AND ".join(filter(None, [f"tags.`{RUN_TAG}` != ''", condition]))
        ids = [experiment.experiment_id for experiment in experiments]
        return _every_page(partial(self.client.search_runs, ids, query, max_results=_RUNS_PER_PAGE))

    def files(self, artifact_uri: str) -> ArtifactRepository:
        # The client's own artifact calls remember a run's folder by its id, which a copy shares with its original.
        return get_artifact_repository(artifact_uri, tracking_uri=self.location.uri)

    def exclusive(self) -> AbstractContextManager:
        """Keeps other commands on a local store waiting."""
        return database.lock(self.location.database) if self.location.database else nullcontext()


def open_store(location: Location, create: bool = True) -> Store:
    """Open the store, and put right what a move or a crash has left wrong in it."""
    with explained(location):
        if location.is_server:
            _check_server(location)
        else:
            _prepare_database(location, create)
        store = Store(location, MlflowClient(location.uri, registry_uri=location.uri))
        _close_dead_runs(store)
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


def _prepare_database(location: Location, create: bool) -> None:
    if location.database is None or location.artifact_root is None:
        return
    if location.is_missing:
        if not create:
            raise StacklabError(
                f"There are no runs yet: no store at {location.display}. "
                "Start one with `stacklab run`, or name another store with --tracking-uri."
            )
        database.create(location.database, location.artifact_root)
    database.follow_move(location.database, location.artifact_root)


def _check_server(location: Location) -> None:
    """MLflow itself would retry a wrong address for minutes."""
    try:
        requests.get(f"{location.uri}/health", timeout=_SECONDS_TO_WAIT_FOR_A_SERVER, allow_redirects=False)
    except requests.exceptions.SSLError:
        return  # Something answers. Only MLflow knows the user's certificate settings, so it has the last word.
    except requests.RequestException:
        raise StacklabError(
            f"Cannot reach the MLflow server at {location.display}. Check that it is running, and the address in "
            "tracking.uri, --tracking-uri or MLFLOW_TRACKING_URI."
        ) from None


def _close_dead_runs(store: Store) -> None:
    running = store.search_runs(store.experiments(), "attributes.status = 'RUNNING'")
    for run in list(filter(owner_is_dead, running)):
        # Someone who may only read the store must still be able to open it.
        with suppress(MlflowException):
            # The owner may have finished the run and exited since the search.
            if store.client.get_run(run.info.run_id).info.status == "RUNNING":
                store.client.set_terminated(run.info.run_id, "KILLED")


def _every_page(search: Callable[..., PagedList[Item]]) -> Iterator[Item]:
    page = search()
    yield from page
    while page.token:
        page = search(page_token=page.token)
        yield from page
