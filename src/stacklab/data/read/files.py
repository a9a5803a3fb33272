"""Opens a file as the format that its content shows, whatever its extension says."""

import gzip
import zlib
from pathlib import Path

from stacklab.core.errors import StacklabError, describe
from stacklab.data.columns.table import Table, check_size
from stacklab.data.read.delimited import read_delimited
from stacklab.data.read.frames import read_parquet
from stacklab.data.read.grid import Landmarks
from stacklab.data.read.workbook import read_workbook
from stacklab.data.settings import DataSettings

_GZIP = b"\x1f\x8b"
_PARQUET = b"PAR1\x15"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_CHUNK = 2**20


def read_table(file: Path, landmarks: Landmarks, settings: DataSettings) -> Table:
    content = _content(file, settings)
    if content.startswith(_PARQUET):
        return read_parquet(content, file.name, settings)
    if content.startswith(_WORKBOOKS):
        return read_workbook(content, file.name, landmarks, settings)
    return read_delimited(content, file.name, landmarks, settings)


def _content(file: Path, settings: DataSettings) -> bytes:
    try:
        check_size(file.name, file.stat().st_size, settings)
        content = file.read_bytes()
        return _unpack(file, settings) if content.startswith(_GZIP) else content
    except (OSError, EOFError, zlib.error) as error:
        raise StacklabError(f"{file.name} cannot be read ({describe(error)}).") from None


def _unpack(file: Path, settings: DataSettings) -> bytes:
    """In pieces, so that a small file that unpacks to a huge one is refused before it fills the memory."""
    content = bytearray()
    with gzip.open(file) as stream:
        while piece := stream.read(_CHUNK):
            content += piece
            check_size(f"Unpacked, {file.name}", len(content), settings)
    return bytes(content)
