"""Finding a map that the user names: a loose file, or a member of an archive."""

import re
from pathlib import Path, PurePosixPath

from dca_nodes.files import read_limited
from dca_nodes.games.bsp.members import read_map
from dca_nodes.games.quake2.maps.bsp import read_bsp
from dca_nodes.games.quake2.protocol.download import MAX_MAP_FILE_BYTES

ARCHIVE_SUFFIXES = (".pak", ".pkz", ".pk2", ".pk3", ".zip")  # those that Yamagi knows

_IN_ARCHIVE = re.compile(
    rf"(.*(?:{'|'.join(map(re.escape, ARCHIVE_SUFFIXES))}))(?::(.*))?", re.IGNORECASE | re.DOTALL
)


def load_map(source: str | Path) -> tuple[str, bytes]:
    """The name and the checked bytes of `file.bsp`, `file.pak:maps/name.bsp` or `file.pkz:name`.

    An archive that holds one map needs no member name.
    """
    if match := _IN_ARCHIVE.fullmatch(str(source)):
        member, data = read_map(Path(match[1]).expanduser(), match[2] or "", MAX_MAP_FILE_BYTES)
        name = PurePosixPath(member).stem
    else:
        path = Path(source).expanduser()
        name, data = path.stem, read_limited(path, MAX_MAP_FILE_BYTES, "map")
    read_bsp(data, str(source))
    return name, data
