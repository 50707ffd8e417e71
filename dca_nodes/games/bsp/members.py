"""Finding a map in an archive."""

import difflib
from pathlib import Path

from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.archives import Member, open_archive


class NotInArchive(BadInput):
    """The archive is sound, but has no such map."""


def read_map(path: Path, wanted: str, limit: int) -> tuple[str, bytes]:
    """The member's name and its bytes. An archive that holds one map needs no `wanted`."""
    with open_archive(path) as members:
        maps = maps_among(members)
        name = _choose(sorted(maps), _normalised(wanted), path)
        if maps[name].size > limit:
            raise BadInput(f"{path}:{name} is over {limit:,} bytes, the limit for a map; use a smaller map")
        return name, maps[name].read()


def maps_among(members: list[Member]) -> dict[str, Member]:
    """By their paths, in lower case."""
    return {name: member for member in members if _is_map(name := _normalised(member.name))}


def _choose(members: list[str], wanted: str, path: Path) -> str:
    if not members:
        raise NotInArchive(f"{path} holds no maps; use an archive with a .bsp file in it")
    if not wanted and len(members) == 1:
        return members[0]
    file = wanted.removesuffix(".bsp") + ".bsp"
    for spelling in (file, f"maps/{file}"):
        if spelling in members:
            return spelling
    # People zip a map from a folder too high, or with none.
    namesakes = [it for it in members if it.rpartition("/")[2] == file.rpartition("/")[2]]
    if len(namesakes) == 1:
        return namesakes[0]
    nearest = difflib.get_close_matches(wanted, (namesakes or members)[:1000], n=1, cutoff=0)[0]
    if wanted and not namesakes:
        problem = f"has no map {wanted!r}"
    else:
        problem = f"holds {len(namesakes or members)} maps" + f" called {wanted!r}" * bool(wanted)
    raise NotInArchive(f"{path} {problem}; name one, as in {path}:{nearest}")


def _is_map(name: str) -> bool:
    """macOS zips a file of its own, `._NAME`, beside each."""
    return name.endswith(".bsp") and name.isprintable() and "/._" not in f"/{name}"


def _normalised(member: str) -> str:
    return member.replace("\\", "/").lower()
