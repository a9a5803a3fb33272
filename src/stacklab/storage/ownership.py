"""Writing among a user's files. A file is replaced or deleted only if stacklab wrote it and nobody has edited it."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from stacklab.core.errors import StacklabError

_UNSEALED = b'<meta name="generator" content="stacklab">'
_SEAL = re.compile(rb'<meta name="generator" content="stacklab ([0-9a-f]{64})">')
_OUR_TITLE = re.compile(r"<title>[^<]* · stacklab( report)?</title>".encode())
_SECONDS_TO_WRITE_A_FOLDER = 5


@dataclass(frozen=True)
class OutputFolder:
    """A folder that gets one kind of output, with a hidden record of the digest of each file that was written."""

    path: Path
    kind: str
    recognise: Callable[[Path], Iterable[Path]]
    """Finds the files of that kind by their content, in a folder that has no record."""

    @property
    def record(self) -> Path:
        return self.path / f".stacklab-{self.kind}.json"

    def own_files(self) -> dict[str, str]:
        """The digest of each file that is as stacklab left it, by its path in the folder."""
        if not self.record.exists():
            return {file.relative_to(self.path).as_posix(): file_digest(file) for file in self.recognise(self.path)}
        recorded = self._recorded()
        found = {name: file_digest(self.path / name) for name in recorded if _is_plain_file(self.path / name)}
        return {name: digest for name, digest in found.items() if digest in recorded[name]}

    def in_the_way(self, names: Iterable[str]) -> list[Path]:
        """The user's files that would be overwritten by files of these names."""
        own = self.own_files()
        files = [self.path / name for name in names if name not in own]
        parents = dict.fromkeys(parent for file in files for parent in file.parents)
        taken = [file for file in files if holds_something(file) and not is_sealed_page(file)]
        return taken + [parent for parent in parents if os.path.lexists(parent) and not parent.is_dir()]

    def replace_with(self, source: Path) -> None:
        """Copy the files of `source` here, and delete the earlier output's files that the new output lacks."""
        files = {file.relative_to(source).as_posix(): file for file in sorted(source.rglob("*")) if file.is_file()}
        self.path.mkdir(parents=True, exist_ok=True)
        if theirs := self.in_the_way(files):
            raise would_overwrite(self.kind, theirs[0])
        old, new = self.own_files(), {name: file_digest(file) for name, file in files.items()}
        self._write_record(old, new)  # A copy that is interrupted leaves some of each.
        for name in old.keys() - new.keys():
            (self.path / name).unlink()
            if "/" in name:
                with suppress(OSError):  # It goes only once it is empty.
                    (self.path / name).parent.rmdir()
        for name, file in files.items():
            with written_whole(self.path / name) as draft:
                shutil.copyfile(file, draft)
        self._write_record(new)

    def _recorded(self) -> dict[str, list[str]]:
        try:
            recorded = json.loads(self.record.read_text("utf-8"))["sha256"]
            return {name: list(digests) for name, digests in recorded.items() if _stays_inside(name)}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise StacklabError(
                f"'{self.record}' is damaged, so it is not known which files there are stacklab's. "
                "Choose another folder."
            ) from None

    def _write_record(self, *versions: Mapping[str, str]) -> None:
        digests = {name: [each[name] for each in versions if name in each] for version in versions for name in version}
        with written_whole(self.record) as draft:
            draft.write_text(json.dumps({"sha256": digests}, indent=1), "utf-8")


def would_overwrite(what: str, file: Path) -> StacklabError:
    return StacklabError(
        f"The {what} would overwrite '{file}', which stacklab did not write or which was edited since. "
        "Move that file, or write somewhere else."
    )


@contextmanager
def written_whole(file: Path) -> Iterator[Path]:
    """Yield a draft that replaces the file at the end of the block. If the write fails, the old file stays whole."""
    if file.exists() and not file.is_file():  # A device or a pipe.
        yield file
        return
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".stacklab-", dir=file.parent) as scratch:
        yield (draft := Path(scratch) / file.name)
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)


def holds_something(file: Path) -> bool:
    return file.is_symlink() or file.is_dir() or (file.exists() and file.stat().st_size > 0)


def file_digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def sealed(page: str) -> str:
    """Put the page's digest inside it. A page can be written alone, with no folder to hold a record."""
    seal = f'<meta name="generator" content="stacklab {hashlib.sha256(page.encode()).hexdigest()}">'
    return page.replace(_UNSEALED.decode(), seal, 1)


def is_sealed_page(file: Path) -> bool:
    if file.suffix != ".html" or not _is_plain_file(file):
        return False
    page = file.read_bytes().replace(b"\r\n", b"\n")
    seal = _SEAL.search(page)
    return seal is not None and hashlib.sha256(_SEAL.sub(_UNSEALED, page, 1)).hexdigest() == seal[1].decode()


def is_own_page(file: Path) -> bool:
    """Whether stacklab wrote this page. An older page has no digest, and is recognised by its first and last lines."""
    if not _is_plain_file(file):
        return False
    if _SEAL.search(page := file.read_bytes()):
        return is_sealed_page(file)
    return page.startswith(b"<!DOCTYPE html>") and page.endswith(b"</html>") and bool(_OUR_TITLE.search(page))


def written_with(first: Path, files: Iterable[Path]) -> list[Path]:
    """The files that exist and were not saved again after the output that began with `first`."""
    latest = first.stat().st_mtime + _SECONDS_TO_WRITE_A_FOLDER
    return [file for file in files if _is_plain_file(file) and file.stat().st_mtime <= latest]


def _is_plain_file(file: Path) -> bool:
    return file.is_file() and not file.is_symlink()


def _stays_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts
