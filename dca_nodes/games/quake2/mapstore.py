"""Where a client finds maps: the cache, and the user's folders and archives."""

import contextlib
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from dca_nodes.errors import BadInput
from dca_nodes.files import cache_folder, read_limited, write_atomically
from dca_nodes.games.quake2.protocol import map_checksum
from dca_nodes.games.quake2.protocol.download import MAX_MAP_BYTES, MAX_MAP_FILE_BYTES

MAPS_KEPT = 256  # in each folder

# Trials serve thousands of levels, which must not push out maps that took minutes to download.
_FOLDERS = ("served", "downloaded")
_LARGEST_WHOLE = MAX_MAP_BYTES - 2**20  # a message holds the map and the level's configstrings

_log = logging.getLogger(__name__)


def cache_map(bsp: bytes, folder: str = "served") -> None:
    """Keep a map under its checksum, so that no name of a server's choosing reaches the disk."""
    with contextlib.suppress(OSError):  # without a cache, clients download
        path = _cached(folder, map_checksum(bsp))
        if path.exists() and path.read_bytes() == bsp:
            os.utime(path)
            return
        write_atomically(path, bsp)
        for old in sorted(path.parent.glob("*.bsp"), key=os.path.getmtime)[:-MAPS_KEPT]:
            old.unlink()


class MapStore:
    """`paths` are maps, archives, and folders that hold either, such as a game's `baseq2`."""

    def __init__(self, paths: Sequence[str | Path] = ()) -> None:
        self._paths = [Path(path).expanduser() for path in paths]
        for path in self._paths:
            if not path.exists():
                raise BadInput(f"the map path {path} does not exist; name a folder, a .pak, a .pkz or a .bsp")

    def find(self, path: str, checksum: int) -> bytes | None:
        """The map with this checksum. One too large for a message comes without its lighting."""
        bsp = next((it for it in self._candidates(path, checksum) if map_checksum(it) == checksum), None)
        if bsp is None or len(bsp) <= _LARGEST_WHOLE:
            return bsp
        from dca_nodes.games.quake2.maps.bsp import shape_only

        return shape_only(bsp)

    def keep(self, bsp: bytes) -> None:
        cache_map(bsp, "downloaded")

    def _candidates(self, wanted: str, checksum: int) -> Iterator[bytes]:
        for folder in _FOLDERS:
            with contextlib.suppress(BadInput, OSError):
                yield read_limited(_cached(folder, checksum), MAX_MAP_FILE_BYTES, "map")
        for path in self._paths:
            yield from _maps_at(path, wanted)


def _maps_at(path: Path, wanted: str) -> Iterator[bytes]:
    """Files are listed and compared by name, so the server's path is never joined to one of ours."""
    # Imported here, since most clients never need the map reader and its libraries.
    from dca_nodes.games.bsp.members import NotInArchive
    from dca_nodes.games.quake2.maps.pak import ARCHIVE_SUFFIXES, load_map

    name = wanted.rpartition("/")[2].lower()
    for file in sorted([*path.glob("*"), *path.glob("[Mm][Aa][Pp][Ss]/*")] if path.is_dir() else [path]):
        try:
            if file.suffix.lower() in ARCHIVE_SUFFIXES:
                yield load_map(f"{file}:{wanted}")[1]
            elif file == path or file.name.lower() == name:
                yield load_map(file)[1]
        except NotInArchive:
            pass
        except BadInput as error:
            _log.warning("passed over in the search for %s: %s", name, error)


def _cached(folder: str, checksum: int) -> Path:
    return cache_folder("maps", folder) / f"{checksum & 0xFFFFFFFF:08x}.bsp"
