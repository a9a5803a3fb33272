"""The member cache: a file per work unit, named by a hash of everything that the unit is given."""

import hashlib
import json
import re
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from stacklab.core.errors import StacklabError
from stacklab.core.rows import SharedFeatures
from stacklab.core.task import Task
from stacklab.execution.code import fitting_digest, target_digest
from stacklab.stacking.units import Unit, UnitResult
from stacklab.stacking.variants import Variants
from stacklab.tuning.history import History

_ENTRY = re.compile(r"[0-9a-f]{64}\.(npz|[0-9a-f]{32}\.partial)")


def unit_keys(units: list[Unit]) -> list[str]:
    return [sized_key(family, unit.trials) for family, unit in zip(family_keys(units), units, strict=True)]


def sized_key(family: str, trials: int) -> str:
    return hashlib.sha256(f"{family} {trials}".encode()).hexdigest()


def family_keys(units: list[Unit]) -> list[str]:
    """Units that differ only in the size of their study share one. Of the features, it covers the unit's own rows."""
    known: dict[tuple[int, ...], str] = {}  # Most arrays are in several units, and a large one is slow to hash.

    def once(digest: Callable[..., bytes], *parts: Any) -> str:
        if (identity := tuple(map(id, parts))) not in known:
            known[identity] = hashlib.sha256(digest(*parts)).hexdigest()
        return known[identity]

    def hashable(value: Any) -> Any:
        return once(np.ndarray.tobytes, value) if isinstance(value, np.ndarray) else _hashable(value)

    def key(unit: Unit) -> str:
        sides = {side: getattr(unit, side) for side in ("train", "test")}
        cells = {side: once(SharedFeatures.digest, unit.features, at) for side, at in sides.items() if at is not None}
        learner = replace(unit.learner, search=replace(unit.learner.search, trials=None))
        sizeless = {"learner": learner, "tuning": replace(unit.tuning, trials=0), "features": None, "earlier": None}
        parts = [fitting_digest(), unit.targets, _hashable(unit) | sizeless | cells]
        return hashlib.sha256(json.dumps(parts, default=hashable).encode()).hexdigest()

    return [key(unit) for unit in units]


@dataclass(frozen=True)
class Cache:
    """The results of work units, in a folder."""

    folder: Path

    def get(self, key: str) -> UnitResult | None:
        """None if the entry is missing or damaged. The zip format's checksums show damage."""
        try:
            with self._file(key).open("rb") as file, np.load(file, allow_pickle=False) as entry:
                record = json.loads(entry["record"].tobytes())
                arrays = {name: entry[name] for name in record.pop("arrays")}
            if (trials := record.pop("history", None)) is not None:
                record["history"] = History(trials, arrays.pop("trials_held"), arrays.pop("trials_tests"))
            return UnitResult(**record, **arrays) if record.pop("key") == key else None
        except Exception:  # Damaged bytes can raise nearly anything in zipfile and numpy.
            return None

    def history(self, family: str, trials: int) -> History | None:
        """That of the largest study in the family with fewer trials."""
        keys = (sized_key(family, fewer) for fewer in range(trials - 1, 0, -1))
        found = (self.get(key) for key in keys if self._file(key).exists())
        return next((result.history for result in found if result), None)

    def put(self, key: str, result: UnitResult) -> None:
        if result.failure is not None:
            return
        arrays: dict[str, Any] = {name: part for name, part in vars(result).items() if isinstance(part, np.ndarray)}
        rest = {name: part for name, part in vars(result).items() if name not in arrays}
        if (history := result.history) is not None:
            arrays |= {"trials_held": history.held, "trials_tests": history.tests}
            rest["history"] = history.records
        record = {"key": key, "arrays": list(arrays), **rest}
        partial = self._file(key).with_suffix(f".{uuid.uuid4().hex}.partial")
        try:
            partial.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                np.savez(file, record=np.frombuffer(json.dumps(record).encode(), np.uint8), **arrays)
            partial.replace(self._file(key))
        except OSError as error:
            raise StacklabError(
                f"Cannot write to the cache in {self.folder}: {error.strerror}. "
                "Once that is mended, the same command goes on from what is there."
            ) from error
        finally:
            with suppress(OSError):
                partial.unlink()

    def size(self) -> tuple[int, int]:
        """The number of entries, and their bytes."""
        files = [file for file in self._own_files() if file.suffix == ".npz"]
        return len(files), sum(file.stat().st_size for file in files)

    def clear(self) -> None:
        for file in self._own_files():
            file.unlink(missing_ok=True)
            with suppress(OSError):  # It goes only once it is empty.
                file.parent.rmdir()

    def _file(self, key: str) -> Path:
        return self.folder / key[:2] / f"{key}.npz"

    def _own_files(self) -> list[Path]:
        """Only those that `put` makes: a store in a user's folder may sit beside a `cache` of theirs."""
        return [file for file in self.folder.glob("[0-9a-f][0-9a-f]/*") if _is_entry(file)]


def _is_entry(file: Path) -> bool:
    """By its name and its first array, since other caches name their files by a hash too."""
    if not (_ENTRY.fullmatch(file.name) and file.name.startswith(file.parent.name)):
        return False
    try:
        with file.open("rb") as stream:
            start = stream.read(64)
    except OSError:
        return False
    return not start or b"record.npy" in start


def _hashable(value: Any) -> Any:
    """Records go in field by field, so that a field added later cannot be forgotten here."""
    if isinstance(value, Task):
        return [value.name, value.label_texts, value.positive_column]
    if isinstance(value, Variants):
        return value.digest
    if isinstance(value, BaseModel):
        return value.model_dump()
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if callable(value):
        return target_digest(value)
    raise TypeError(f"A work unit holds a {type(value).__name__}, which has no place in a cache key.")
