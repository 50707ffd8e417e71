"""Where a client finds maps: the cache, and the user's folders and paks."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from dca_nodes.errors import BadInput
from dca_nodes.files import cache_folder, read_limited, write_atomically
from dca_nodes.games.quake2.protocol import map_checksum
from dca_nodes.games.quake2.protocol.download import MAX_MAP_BYTES

MAPS_KEPT = 256  # in each folder

# Trials serve thousands of levels, which must not push out maps that took minutes to download.
_FOLDERS = ("served", "downloaded")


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
    """`paths` are maps, paks, and folders that hold either, such as a game's `baseq2`."""

    def __init__(self, paths: Sequence[str | Path] = ()) -> None:
        self._paths = [Path(path).expanduser() for path in paths]
        for path in self._paths:
            if not path.exists():
                raise BadInput(f"the map path {path} does not exist; name a folder, a .pak or a .bsp")

    def find(self, path: str, checksum: int) -> bytes | None:
        for folder in _FOLDERS:
            with contextlib.suppress(BadInput, OSError):
                bsp = read_limited(_cached(folder, checksum), MAX_MAP_BYTES, "map")
                if map_checksum(bsp) == checksum:
                    return bsp
        for source in self._sources(path):
            # Imported here, since most clients never need the map reader and its libraries.
            from dca_nodes.games.quake2.maps import load_map

            with contextlib.suppress(BadInput):
                bsp = load_map(source)[1]
                if map_checksum(bsp) == checksum:
                    return bsp
        return None

    def keep(self, bsp: bytes) -> None:
        cache_map(bsp, "downloaded")

    def _sources(self, wanted: str) -> Iterator[str]:
        """Files are listed and compared by name, so the server's path is never joined to one of ours."""
        name = wanted.rpartition("/")[2].lower()
        for path in self._paths:
            files = [*path.glob("*"), *path.glob("[Mm][Aa][Pp][Ss]/*")] if path.is_dir() else [path]
            for file in sorted(files):
                if file.suffix.lower() == ".pak":
                    yield f"{file}:{wanted}"
                elif file == path or file.name.lower() == name:
                    yield str(file)


def _cached(folder: str, checksum: int) -> Path:
    return cache_folder("maps", folder) / f"{checksum & 0xFFFFFFFF:08x}.bsp"
