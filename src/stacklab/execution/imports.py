"""Following a module's imports, into the user's own files and to installed libraries. Nothing is executed."""

import ast
import hashlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import machinery, metadata
from pathlib import Path

_NEEDS_NO_SEARCH = {"stacklab", "numpy", "scipy", "pandas", "sklearn", "optuna", "xgboost", *sys.stdlib_module_names}
"""The versions of these are part of every result."""


@dataclass
class Reached:
    """The code behind some modules."""

    files: dict[str, Path] = field(default_factory=dict)
    """The user's own, by module. A package with no `__init__.py` has no file."""
    libraries: dict[str, str] = field(default_factory=dict)
    """The version of each library, and of everything that it requires."""


def follow_imports(modules: Iterable[str]) -> Reached:
    """Find the code behind these modules. Imports inside functions count too, although they have not run yet."""
    reached, pending, seen = Reached(), list(modules), set()
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in seen or (top in _NEEDS_NO_SEARCH and not _is_hidden_by_users(top)):
            continue
        seen.add(name)
        pending.append(name.rpartition(".")[0] or name)
        if (file := _file_of(name)) is None:
            continue
        if versions := _library_versions(name, file):
            reached.libraries |= versions
        else:
            reached.files[name] = file
            pending += _imported_by(name, file)
    return Reached(dict(sorted(reached.files.items())), dict(sorted(reached.libraries.items())))


def import_root(name: str, file: Path) -> Path:
    """The folder on Python's path in which this module was found."""
    return file.parents[name.count(".") + (file.name.partition(".")[0] == "__init__")]


def _is_hidden_by_users(top: str) -> bool:
    """Whether a file of the user's, such as `statistics.py`, hides this module of the standard library."""
    file = _file_of(top) if top in sys.stdlib_module_names else None
    return file is not None and not file.is_relative_to(sys.base_prefix)


def _file_of(name: str) -> Path | None:
    # Python's own search would run a module's parent packages.
    origin, folders = _top_level(name.partition(".")[0])
    for part in name.split(".")[1:]:
        stems = [f"{folder}/{part}{rest}" for folder in folders for rest in ("/__init__", "")]
        candidates = (stem + suffix for stem in stems for suffix in machinery.all_suffixes())
        origin = next(filter(os.path.isfile, candidates), None)
        folders = [f"{folder}/{part}" for folder in folders]
    loaded = getattr(sys.modules.get(name), "__dict__", {})
    if loaded.get("__name__") == name:  # Else it is not loaded, or is another module under a second name.
        origin = loaded.get("__file__")
    return Path(origin).absolute() if origin and Path(origin).is_file() else None


def _top_level(name: str) -> tuple[str | None, list[str]]:
    """The file of a top-level module, and the folders of its submodules."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):  # A script or a notebook has no spec.
        spec = None
    return (spec.origin, list(spec.submodule_search_locations or [])) if spec else (None, [])


def _imported_by(name: str, file: Path) -> Iterator[str]:
    """The modules that a file imports.

    They are read from the source, since `from settings import DEPTH` leaves no trace of `settings` at run time.
    """
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # Compiled or broken. Its bytes still count.
        return
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                with suppress(ImportError):
                    parent = importlib.util.resolve_name("." * level + (module or ""), package)
                    yield from (f"{parent}.{alias.name}" for alias in names)
            case ast.Call(ast.Name("import_module") | ast.Attribute(_, "import_module"), [ast.Constant(str(text))]):
                yield text


@cache  # A process goes on running the version that it has loaded, whatever is installed later.
def _library_versions(name: str, file: Path) -> dict[str, str]:
    """The versions behind a library's file. For one of the user's own files, the result is empty.

    Whatever an installer put in place counts as a library.
    """
    root = import_root(name, file)
    entry = f"\n{file.relative_to(root).as_posix()},"
    for distribution in metadata.distributions(path=[str(root)]):
        if entry in f"\n{distribution.read_text('RECORD')}":
            return with_requirements(distribution)
    if not {"site-packages", "dist-packages"} & set(root.parts):
        return {}
    # Installed with no record of its files, so its source has to stand for its version.
    top = name.partition(".")[0]
    sources = [path.read_bytes() for path in sorted((root / top).rglob("*.py")) or [file]]
    return {top: hashlib.sha256(b"\0".join(sources)).hexdigest()[:16]}


def with_requirements(library: metadata.Distribution) -> dict[str, str]:
    """The version of a library, and of everything that it requires."""
    found, pending = {}, [library]
    asked: set[str] = set()
    while pending:
        distribution = pending.pop()
        found[distribution.name] = distribution.version
        needed = {re.split(r"[^\w.-]", text)[0] for text in distribution.requires or [] if "extra ==" not in text}
        for name in needed - asked:
            with suppress(metadata.PackageNotFoundError):  # It is for another platform.
                pending.append(metadata.distribution(name))
        asked |= needed
    return found
