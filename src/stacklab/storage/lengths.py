"""Telling that a stored file was cut short, from the length that was recorded when it was written.

A digest would also refuse a whole file whose line ends git has changed, or a table with a column more or less.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import yaml

from stacklab.core.errors import StacklabError, describe

Lengths = Mapping[str, Mapping[str, int]]
"""The `lines` and `bytes` of each file, by its path in a folder."""


def lengths_of(files: Iterable[Path], folder: Path) -> Lengths:
    return {file.relative_to(folder).as_posix(): _length(file.read_bytes()) for file in sorted(files) if file.is_file()}


def check_lengths(lengths: Lengths, folder: Path) -> None:
    """Refuse a file that is shorter than recorded. A missing file is reported by the code that needs it."""
    for name, written in lengths.items():
        if (file := folder / name).is_file():
            found = _length(content := file.read_bytes())
            if found["lines"] < written["lines"] or (found["bytes"] < written["bytes"] and not content.endswith(b"\n")):
                raise damaged(file, f"it was written with {written['bytes']:,} bytes, and has {found['bytes']:,}")


@contextmanager
def reading(file: Path) -> Iterator[Path]:
    """Names the file as damaged if its content cannot be parsed inside the block."""
    try:
        yield file
    except StacklabError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError, yaml.YAMLError) as error:
        raise damaged(file, describe(error)) from error


def damaged(file: Path, how: str) -> StacklabError:
    return StacklabError(f"{file} is damaged: {how.rstrip('.')}. Restore it from a copy, or make it again.")


def _length(content: bytes) -> dict[str, int]:
    return {"lines": content.count(b"\n"), "bytes": len(content)}
