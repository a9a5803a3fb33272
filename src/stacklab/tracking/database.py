"""The SQLite file of a local store: creating it safely, and mending its paths after a move."""

import glob
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, event

from stacklab.tracking.location import database_exists, sqlite_uri

_ROOT_TAG = "stacklab.artifact_root"
_SECONDS_TO_WAIT_FOR_A_WRITER = 30
# MLflow keeps absolute paths in these, and has no call that changes them.
_PATH_COLUMNS = [
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
]


def lock(database: Path) -> FileLock:
    """A lock for the few steps that two commands must not take at once. It is freed if its process dies."""
    return FileLock(database.with_name(f"{database.name}.lock"))


def create(database: Path, artifact_root: str) -> None:
    """Create the database under a temporary name and then rename it. A half-created database would never open."""
    # Imported here because it takes a second, which a command that talks to a server need not spend.
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    database.parent.mkdir(parents=True, exist_ok=True)
    with lock(database):
        if database_exists(database):
            return
        prefix = f".new-{database.name}-"
        for cut_off in database.parent.glob(f"{glob.escape(prefix)}*"):
            shutil.rmtree(cut_off, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=database.parent) as scratch:
            draft = Path(scratch) / database.name
            with _flushed_once(draft):
                SqlAlchemyStore(sqlite_uri(draft), artifact_root).engine.dispose()
            draft.replace(database)


def follow_move(database: Path, artifact_root: str) -> None:
    """Point the paths of a moved or copied store at its own folder, for MLflow's own tools.

    The store remembers where it last was in a tag of the default experiment, which every MLflow database has.
    That is always written, so this fails on a store that may only be read.
    """
    with lock(database), closing(_connect(database)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE")
        old_root = _remembered_root(connection)
        if old_root not in (None, artifact_root):
            _replace_root(connection, old_root, artifact_root)
        connection.execute(
            "INSERT OR REPLACE INTO experiment_tags (experiment_id, key, value) VALUES (0, ?, ?)",
            [_ROOT_TAG, artifact_root],
        )


def remembered_root(database: Path) -> str | None:
    """The folder of artifacts that the database's paths lead to."""
    with closing(_connect(database)) as connection:
        return _remembered_root(connection)


@contextmanager
def _flushed_once(draft: Path) -> Iterator[None]:
    """MLflow builds its tables in hundreds of transactions. Waiting for the disk after each can take five seconds."""

    def skip_flushes(connection: Connection) -> None:
        if connection.engine.url.database == str(draft):
            connection.connection.cursor().executescript("PRAGMA synchronous=OFF; PRAGMA journal_mode=MEMORY")

    event.listen(Engine, "engine_connect", skip_flushes)
    try:
        yield
    finally:
        event.remove(Engine, "engine_connect", skip_flushes)
    with draft.open("rb+") as file:
        os.fsync(file.fileno())


def _connect(database: Path) -> sqlite3.Connection:
    return sqlite3.connect(database, timeout=_SECONDS_TO_WAIT_FOR_A_WRITER)


def _remembered_root(connection: sqlite3.Connection) -> str | None:
    query = "SELECT value FROM experiment_tags WHERE experiment_id = 0 AND key = ?"
    rows = connection.execute(query, [_ROOT_TAG]).fetchall()
    return rows[0][0] if rows else None


def _replace_root(connection: sqlite3.Connection, old: str | None, new: str) -> None:
    for table, column in _PATH_COLUMNS:
        connection.execute(
            f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE instr({column} || '/', :old || '/') = 1",
            {"old": old, "new": new},
        )
