"""Digests of the code that a result depends on: stacklab's, the libraries' and the user's own."""

import hashlib
import importlib.util
import os
import platform
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from stacklab.core.paths import PACKAGE
from stacklab.execution.imports import Reached, follow_imports, import_root

_FITTING_CODE = ("core", "tasks", "preprocessing", "learners", "tuning", "stacking/units.py")
_RESULT_CODE = (*_FITTING_CODE, "stacking", "experiment", "data")
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "optuna", "xgboost", "xgboost-cpu", "lightgbm", "catboost")

_MARKS_OF_NO_CODE = ("mlflow.db", "pyvenv.cfg")

_sources_in_memory: dict[str, tuple[object, Path, bytes]] = {}
"""For each of the user's modules: its spec, its file, and its source when it was imported.

Every import or reload makes a new spec.
"""


@cache
def versions() -> dict[str, str]:
    """The versions of Python and of the libraries that can change a result."""
    found = {name: version for name in _LIBRARIES if (version := installed_version(name))}
    return {"python": platform.python_version(), **found}


def target_versions(targets: Iterable[Any]) -> dict[str, str]:
    """The versions of the other libraries that a config names, or that the user's own code imports."""
    return _reached(targets).libraries


@cache
def fitting_digest() -> str:
    """A digest of the code and the libraries that a work unit's result depends on."""
    return _digest([*_sources(_FITTING_CODE), repr(versions()).encode()])


@cache
def portable_identity() -> dict[str, str]:
    """The versions that a Dask worker must share with its driver. Different builds of one version are accepted."""
    libraries = {name.removesuffix("-cpu"): version for name, version in versions().items()}
    code = _digest(source.replace(b"\r\n", b"\n") for source in _sources(_FITTING_CODE))
    return libraries | {"python": libraries["python"].rpartition(".")[0], "stacklab's code": code}


def named_libraries(targets: Iterable[Any]) -> dict[str, str]:
    """The versions of the other libraries that these classes come from, without those that the libraries require."""
    names = {name for target in targets for name in _providers().get(target.__module__.partition(".")[0], [])}
    return {name: version for name in sorted(names - {"stacklab", *_LIBRARIES}) if (version := installed_version(name))}


def code_digests(targets: Iterable[Any]) -> dict[str, str]:
    """Digests of all the code that a run's scores depend on: stacklab's, and each of the user's modules."""
    own = {name: _digest([file.read_bytes()]) for name, file in _reached(targets).files.items()}
    return {"stacklab": _digest(_sources(_RESULT_CODE)), **own}


def result_digest(targets: Iterable[Any]) -> str:
    """One digest for all of `code_digests`."""
    return _digest(digest.encode() for digest in code_digests(targets).values())


@cache
def target_digest(target: Any) -> str:
    """Stands for a `_target_` in a cache key: its name, the user's source, and the versions of the libraries."""
    reached = _reached([target])
    sources = [file.read_bytes() for file in reached.files.values()]
    if target.__module__ == "__main__" and not sources:
        sources = [uuid.uuid4().bytes]  # A class from a notebook has no file to show that it was edited.
    return f"{target.__module__}.{target.__qualname__} {reached.libraries} {_digest(sources)}"


def user_modules(targets: Iterable[Any]) -> list[ModuleType]:
    """The modules of the user's own that define the targets, and those that they have imported in turn."""
    return [sys.modules[name] for name in _reached(targets).files if name in sys.modules]


def copy_user_code(targets: Iterable[Any], folder: Path) -> list[Path]:
    """Copy the top-level files and packages that a model has to carry into an empty folder, and return the copies."""
    modules = _reached(targets).files
    files = {file: import_root(name, file) for name, file in modules.items()}
    for root, top in {(files[file], name.partition(".")[0]) for name, file in modules.items()}:
        files |= dict.fromkeys(_package_files(root / top), root)
    for file, root in files.items():
        copy = folder / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    return sorted(folder.iterdir())


def forget_edited_modules() -> None:
    """Unload the user's modules if one was edited.

    In a long-lived process, the old code would compute results that are cached as those of the new code.
    """
    importlib.invalidate_caches()
    target_digest.cache_clear()
    if all(map(_is_as_recorded, _sources_in_memory)):
        return
    for name, (_, file, _) in _sources_in_memory.items():
        # Python trusts bytecode whose source has the same size and was saved in the same second.
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()
        if name != "__main__" and file.suffix == ".py":
            sys.modules.pop(name, None)
    _sources_in_memory.clear()


def _reached(targets: Iterable[Any]) -> Reached:
    reached = follow_imports(target.__module__ for target in targets)
    for name, file in reached.files.items():
        spec = _spec_of(name)
        if name not in sys.modules or name not in _sources_in_memory or _sources_in_memory[name][0] is not spec:
            _sources_in_memory[name] = (spec, file, file.read_bytes())
    return reached


def _is_as_recorded(name: str) -> bool:
    spec, file, source = _sources_in_memory[name]
    is_reloaded = name in sys.modules and _spec_of(name) is not spec
    return not is_reloaded and file.is_file() and file.read_bytes() == source


def _spec_of(name: str) -> object:
    return getattr(sys.modules.get(name), "__spec__", None)


def _package_files(package: Path) -> Iterator[Path]:
    """The files of a package, including its data.

    A whole project can be a package, so stores, virtual environments and hidden folders are left out.
    """
    for parent, folders, names in os.walk(package):
        folders[:] = [name for name in folders if _may_hold_code(Path(parent, name))]
        files = (Path(parent, name) for name in names if not name.startswith("."))
        yield from (file for file in files if file.is_file() and os.access(file, os.R_OK))


def _may_hold_code(folder: Path) -> bool:
    is_hidden = folder.name.startswith((".", "__pycache__"))
    return not is_hidden and not any(os.path.lexists(folder / mark) for mark in _MARKS_OF_NO_CODE)


@cache
def _sources(parts: tuple[str, ...]) -> list[bytes]:
    paths = [PACKAGE / part for part in parts]
    return [file.read_bytes() for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]


@cache
def _providers() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
