"""Finding a map that the user names: a loose file, or a member of a pak archive."""

import difflib
import re
import struct
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from dca_nodes.errors import BadInput
from dca_nodes.files import read_limited
from dca_nodes.games.quake2.maps.bsp import read_bsp
from dca_nodes.games.quake2.protocol.download import MAX_MAP_BYTES

MAX_PAK_MEMBERS = 65536

_HEADER = struct.Struct("<4sII")
_MEMBER = struct.Struct("<56sII")
_IN_PAK = re.compile(r"(.*\.pak)(?::(.*))?", re.IGNORECASE | re.DOTALL)


def load_map(source: str | Path) -> tuple[str, bytes]:
    """The name and the checked bytes of `file.bsp`, `file.pak:maps/name.bsp` or `file.pak:name`.

    A pak that holds one map needs no member name.
    """
    if match := _IN_PAK.fullmatch(str(source)):
        member, data = _read_member(Path(match[1]).expanduser(), match[2] or "")
        name = PurePosixPath(member).stem
    else:
        path = Path(source).expanduser()
        name, data = path.stem, read_limited(path, MAX_MAP_BYTES, "map")
    read_bsp(data, str(source))
    return name, data


def _read_member(path: Path, wanted: str) -> tuple[str, bytes]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise BadInput(f"cannot read the pak {path}: {error.strerror}; check the path") from None
    with file:
        maps = _directory(file, path)
        member = _choose(sorted(maps), _normalised(wanted), path)
        offset, length = maps[member]
        if length > MAX_MAP_BYTES:
            raise BadInput(
                f"{path}:{member} is over {MAX_MAP_BYTES:,} bytes, the limit for a map; use a smaller map"
            )
        file.seek(offset)
        data = file.read(length)
    if len(data) < length:
        raise BadInput(f"{path} is damaged: it ends inside {member}; copy it again")
    return member, data


def _choose(members: list[str], wanted: str, path: Path) -> str:
    if not members:
        raise BadInput(f"{path} holds no maps; use a pak with a .bsp file in it")
    if not wanted and len(members) == 1:
        return members[0]
    for spelling in (wanted, f"{wanted}.bsp", f"maps/{wanted}", f"maps/{wanted}.bsp"):
        if spelling in members:
            return spelling
    nearest = difflib.get_close_matches(wanted, members[:1000], n=1, cutoff=0)[0]
    problem = f"has no map {wanted!r}" if wanted else f"holds {len(members)} maps"
    raise BadInput(f"{path} {problem}; name one, as in {path}:{nearest}")


def _directory(file: BinaryIO, path: Path) -> dict[str, tuple[int, int]]:
    """The offset and length of each map. A pak can be huge, so only its directory is read."""
    header = file.read(_HEADER.size)
    if len(header) < _HEADER.size or not header.startswith(b"PACK"):
        raise BadInput(
            f"{path} is not a pak archive: it does not start with PACK; unpack it and name the .bsp"
        )
    _, offset, length = _HEADER.unpack(header)
    if length > MAX_PAK_MEMBERS * _MEMBER.size:
        raise BadInput(
            f"{path} lists over {MAX_PAK_MEMBERS:,} files, the limit for a pak; unpack the map from it"
        )
    file.seek(offset)
    listing = file.read(length)
    if len(listing) < length or length % _MEMBER.size:
        raise BadInput(f"{path} is damaged: its directory is cut short; copy it again")
    members = {
        _normalised(name.partition(b"\0")[0].decode("latin-1")): (start, size)
        for name, start, size in _MEMBER.iter_unpack(listing)
    }
    return {name: place for name, place in members.items() if name.endswith(".bsp") and name.isprintable()}


def _normalised(member: str) -> str:
    return member.replace("\\", "/").lower()
