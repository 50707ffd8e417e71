"""The two kinds of archive that maps come in: paks, and zip files such as `.pkz`.

An archive can be huge, so only its directory and one member are ever read.
"""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dca_nodes.errors import BadInput

MAX_PAK_MEMBERS = 65536
MAX_ZIP_DIRECTORY_BYTES = 8 * 2**20

_HEADER = struct.Struct("<4sII")
_MEMBER = struct.Struct("<56sII")
_ENCRYPTED = 1  # a bit of a zip member's flags


class Member(NamedTuple):
    name: str
    size: int
    """Unpacked, as the directory has it. `read` never gives more."""
    read: Callable[[], bytes]


@contextmanager
def open_archive(path: Path) -> Iterator[list[Member]]:
    """The members of an archive, whose kind is told by its content. Raises BadInput."""
    try:
        with path.open("rb") as file:
            is_zip = file.peek(2).startswith(b"PK")
            yield _zip_members(file, path) if is_zip else _pak_members(file, path)
    except OSError as error:
        raise BadInput(f"cannot read the archive {path}: {error.strerror}; check the path") from None


def _pak_members(file: io.BufferedReader, path: Path) -> list[Member]:
    def read(offset: int, length: int, name: str) -> bytes:
        file.seek(offset)
        if len(data := file.read(length)) < length:
            raise BadInput(f"{path} is damaged: it ends inside {name}; copy it again")
        return data

    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size or not header.startswith(b"PACK"):
        raise BadInput(f"{path} is neither a pak nor a zip archive; unpack it and name the .bsp")
    _, offset, length = _HEADER.unpack(header)
    if length > MAX_PAK_MEMBERS * _MEMBER.size:
        raise BadInput(
            f"{path} lists over {MAX_PAK_MEMBERS:,} files, the limit for a pak; unpack the map from it"
        )
    file.seek(offset)
    listing = file.read(length)
    if len(listing) < length or length % _MEMBER.size:
        raise BadInput(f"{path} is damaged: its directory is cut short; copy it again")
    members = []
    for padded, start, size in _MEMBER.iter_unpack(listing):
        name = padded.partition(b"\0")[0].decode("latin-1")
        members.append(Member(name, size, partial(read, start, size, name)))
    return members


def _zip_members(file: io.BufferedReader, path: Path) -> list[Member]:
    def read(info: zipfile.ZipInfo) -> bytes:
        where = f"{path}:{info.filename}"
        if info.flag_bits & _ENCRYPTED:
            raise BadInput(f"{where} is encrypted; unpack it with its password, and name the .bsp")
        # The game knows no other methods either, and zipfile would unpack them with no bound.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput(
                f"{where} is compressed by method {info.compress_type}, not by deflate;"
                " unpack it with a tool such as 7-Zip, and name the .bsp"
            )
        with _explaining_damage(path), archive.open(info) as member:
            return b"".join(iter(partial(member.read, 2**20), b""))

    with _explaining_damage(path):
        archive = zipfile.ZipFile(_ZipSource(file, path))
    return [Member(info.filename, info.file_size, partial(read, info)) for info in archive.infolist()]


class _ZipSource:
    """zipfile takes in a directory of any size with one read, and offers no limit but to refuse that."""

    def __init__(self, file: io.BufferedReader, path: Path) -> None:
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable
        self._file, self._path = file, path

    def read(self, size: int = -1) -> bytes:
        if size > MAX_ZIP_DIRECTORY_BYTES:
            raise BadInput(
                f"the directory of {self._path} is over {MAX_ZIP_DIRECTORY_BYTES:,} bytes, the limit for"
                " a zip archive; unpack the map from it"
            )
        return self._file.read(size)


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except BadInput:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        cause = str(error)[:100].replace("File is not a zip file", "") or "it is cut short"
        raise BadInput(f"{path} is damaged: {cause}; copy it again") from None
