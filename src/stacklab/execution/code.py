"""Digests of the code that a result depends on: stacklab's, the libraries' and the user's own."""

import ast
import hashlib
import importlib.util
import platform
import sys
import sysconfig
import uuid
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from stacklab.core.paths import PACKAGE

_FITTING_CODE = ("core", "learners", "tuning", "stacking/units.py")
_RESULT_CODE = (*_FITTING_CODE, "stacking", "experiment", "data")
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "optuna", "xgboost", "xgboost-cpu")

_sources_in_memory: dict[str, tuple[object, bytes]] = {}
"""For each module of the user's, its spec, which every import or reload makes anew, and its source at that time."""


@cache
def versions() -> dict[str, str]:
    """Of what can change a number."""
    found = {name: version for name in _LIBRARIES if (version := _version(name))}
    return {"python": platform.python_version(), **found}


def target_versions(targets: Iterable[Any]) -> dict[str, str]:
    """Of the other libraries that a config names."""
    packages = {target.__module__.partition(".")[0] for target in targets} - {"sklearn", "xgboost", "stacklab"}
    return {
        name: str(version)
        for name in sorted(packages)
        if (version := getattr(sys.modules.get(name), "__version__", ""))
    }


@cache
def fitting_digest() -> str:
    """Of the code and the libraries that a work unit's result depends on."""
    return _digest([*_sources(_FITTING_CODE), repr(versions()).encode()])


def result_digest(targets: Iterable[Any]) -> str:
    """Of all the code that a run's scores depend on, the user's included."""
    return _digest([*_sources(_RESULT_CODE), *(path.read_bytes() for path in _files(user_modules(targets)))])


@cache
def target_digest(target: Any) -> str:
    """Stands for a `_target_` in a cache key: its name, and its library's version or the user's source."""
    sources = [path.read_bytes() for path in _files(user_modules([target]))]
    if target.__module__ == "__main__" and not sources:
        sources = [uuid.uuid4().bytes]  # A class from a notebook has no file to show that it was edited.
    return f"{target.__module__}.{target.__qualname__} {target_versions([target])} {_digest(sources)}"


def user_modules(targets: Iterable[Any]) -> list[ModuleType]:
    """The modules of the user's own that define the targets, and those that they import in turn."""
    found: dict[str, ModuleType] = {}
    pending = [sys.modules.get(target.__module__) for target in targets]
    while pending:
        module = pending.pop()
        if module is not None and module.__name__ not in found and _is_users(module):
            found[module.__name__] = module
            pending += _imported_by(module)
    for name, module in found.items():
        if name not in _sources_in_memory or _sources_in_memory[name][0] is not module.__spec__:
            _sources_in_memory[name] = (module.__spec__, _files([module])[0].read_bytes())
    return [found[name] for name in sorted(found)]


def user_code_paths(targets: Iterable[Any]) -> list[Path]:
    """The top-level files and packages that a model has to carry."""
    tops = {sys.modules[module.__name__.partition(".")[0]] for module in user_modules(targets)}
    return sorted(Path(next(iter(top.__path__)) if hasattr(top, "__path__") else str(top.__file__)) for top in tops)


def forget_edited_modules() -> None:
    """In a long-lived process, old code must not compute results that are then cached as the new code's."""
    importlib.invalidate_caches()
    target_digest.cache_clear()
    modules = {name: sys.modules[name] for name in _sources_in_memory if name in sys.modules}
    files = dict(zip(modules, _files(modules.values()), strict=True))
    if not all(map(_is_as_recorded, modules.values())):
        for name in modules.keys() - {"__main__"}:
            # Python trusts bytecode whose source has the same size and was saved in the same second.
            Path(importlib.util.cache_from_source(str(files[name]))).unlink(missing_ok=True)
            del sys.modules[name]
        _sources_in_memory.clear()


def _is_as_recorded(module: ModuleType) -> bool:
    (spec, source), [file] = _sources_in_memory[module.__name__], _files([module])
    return spec is module.__spec__ and file.is_file() and file.read_bytes() == source


def _imported_by(module: ModuleType) -> list[ModuleType | None]:
    """Read from the source, since `from settings import DEPTH` leaves no trace of `settings` in the module."""
    names = set()
    for node in ast.walk(ast.parse(_files([module])[0].read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            names |= {parent, *(f"{parent}.{alias.name}" for alias in node.names)}
    return [sys.modules.get(name) or _import_if_beside(name, module) for name in names]


def _import_if_beside(name: str, module: ModuleType) -> ModuleType | None:
    """An import inside a function has not run yet, but is part of the code all the same."""
    root = _files([module])[0].parents[module.__name__.count(".") + hasattr(module, "__path__")]
    return importlib.import_module(name) if root.joinpath(*name.split(".")).with_suffix(".py").is_file() else None


def _is_users(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    if file is None or not file.endswith(".py") or not Path(file).is_file():
        return False
    path = Path(file).resolve()
    is_installed = bool({"site-packages", "dist-packages"} & set(path.parts))
    return not (is_installed or path.is_relative_to(PACKAGE) or path.is_relative_to(sysconfig.get_path("stdlib")))


def _files(modules: Iterable[ModuleType]) -> list[Path]:
    return [Path(str(module.__file__)) for module in modules]


@cache
def _sources(parts: tuple[str, ...]) -> list[bytes]:
    paths = [PACKAGE / part for part in parts]
    return [file.read_bytes() for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
