"""Which store a command uses, and how to name it without giving away a password."""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname

from stacklab.core.errors import StacklabError

DEFAULT_FOLDER = "mlruns"
DATABASE_NAME = "mlflow.db"

_SQLITE = "sqlite:///"
_HOST_AND_PORT = re.compile(r"(?:[^/]*@)?[\w.-]+:\d+/?")
# Greedy up to the last @, since people paste passwords that hold @ or / unescaped.
_USER_INFO = re.compile(r"(?<=://)(?:[^\s/:@]*:(?!\d+/)\S*|[^\s/]*)@")
_SECRET_IN_QUERY = re.compile(r"([?&;][\w-]*(?:password|passwd|pwd|token|secret|key|signature)=)[^\s&;'\"]+", re.I)


@dataclass(frozen=True, repr=False)
class Location:
    """A store's address."""

    uri: str
    """What MLflow is given. It may hold credentials, so print `display` instead."""
    database: Path | None = None
    """The SQLite file of a local store."""

    def __repr__(self) -> str:
        return f"Location({self.display!r})"

    @property
    def is_local(self) -> bool:
        return self.database is not None

    @property
    def is_server(self) -> bool:
        return self.uri.lower().startswith(("http://", "https://"))

    @property
    def is_missing(self) -> bool:
        """True for a local store that is still to be created."""
        return self.database is not None and not database_exists(self.database)

    @property
    def folder(self) -> Path:
        """The store's folder. A remote store keeps its cache in the default one."""
        return self.database.parent if self.database else Path(DEFAULT_FOLDER).resolve()

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def artifact_root(self) -> str | None:
        """Where a local store keeps its runs' files. A remote store decides that itself."""
        return (self.folder / "artifacts").as_uri() if self.is_local else None

    @property
    def display(self) -> str:
        """A name for the store that is safe to print, and that `locate` understands."""
        if self.database and self.database.name == DATABASE_NAME:
            return str(self.folder)
        return without_credentials(self.uri)

    def holds(self, path: Path) -> bool:
        """Whether it is the store's database, or lies among the files of its runs."""
        if self.database is None:
            return False
        return path.resolve() == self.database or path.resolve().is_relative_to((self.folder / "artifacts").resolve())

    def rerun_command(self, run_id: str) -> str:
        """A page is read later, perhaps in another shell, so this does not count on MLFLOW_TRACKING_URI."""
        return self.command("rerun", run_id[:8], name_store=self != locate(DEFAULT_FOLDER))

    def command(self, *arguments: str, name_store: bool = False) -> str:
        """What to type to run a stacklab command on this store."""
        store = ["--tracking-uri", self.display] if name_store or self != locate(None) else []
        # scripts/run names itself here, since a clone has no `stacklab` on PATH.
        return shlex.join([os.environ.get("STACKLAB_COMMAND", "stacklab"), *arguments, *store])


def locate(uri: str | None) -> Location:
    """The store named by `uri`, else by MLFLOW_TRACKING_URI, else `mlruns/` in the working directory."""
    uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_FOLDER
    if uri.startswith("sqlite:"):
        return _local(_sqlite_file(uri))
    if uri.startswith("file:"):
        return _local(Path(url2pathname(urlsplit(uri).path)) / DATABASE_NAME)
    if "://" in uri or uri == "databricks":
        return Location(uri.rstrip("/"))
    if _HOST_AND_PORT.fullmatch(uri):
        address = without_credentials(f"http://{uri}")
        raise StacklabError(f"The tracking URI looks like a server's address without its scheme. Write {address}")
    path = Path(uri).expanduser()
    return _local(path if path.suffix == ".db" and not path.is_dir() else path / DATABASE_NAME)


def without_credentials(text: str) -> str:
    """The text with the user name, password and secret query values taken out of every URI in it."""
    return _SECRET_IN_QUERY.sub(r"\1***", _USER_INFO.sub("", text))


def database_exists(database: Path) -> bool:
    # Plain SQLite tools leave an empty file behind when they are pointed at a missing one.
    return database.is_file() and database.stat().st_size > 0


def sqlite_uri(database: Path) -> str:
    # Unquoted, a `?` or `%20` in a folder's name would silently open another database.
    return _SQLITE + quote(database.as_posix(), safe="/:")


def _local(database: Path) -> Location:
    database = database.expanduser().resolve()
    return Location(sqlite_uri(database), database)


def _sqlite_file(uri: str) -> Path:
    path = unquote(uri.removeprefix(_SQLITE).partition("?")[0])
    if not uri.startswith(_SQLITE) or path in ("", ":memory:"):
        raise StacklabError(f"'{without_credentials(uri)}' names no database file. Write sqlite:///PATH/mlflow.db")
    return Path(path)
