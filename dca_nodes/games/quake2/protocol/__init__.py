"""Quake II's network protocol 34, free of I/O: bytes and times go in, bytes and happenings come out."""

# isort: skip_file
from dca_nodes.games.quake2.protocol.checksums import map_checksum as map_checksum
from dca_nodes.games.quake2.protocol.commands import Move as Move
from dca_nodes.games.quake2.protocol.happenings import (
    FRAME_RATE as FRAME_RATE,
    FRAME_SECONDS as FRAME_SECONDS,
    PLAYER_MODEL as PLAYER_MODEL,
    ConfigIndex as ConfigIndex,
    ConfigString as ConfigString,
    EntityState as EntityState,
    Frame as Frame,
    Happening as Happening,
    Inventory as Inventory,
    LevelEntered as LevelEntered,
    LevelLeft as LevelLeft,
    Motion as Motion,
    MuzzleFlash as MuzzleFlash,
    PlayerState as PlayerState,
    Print as Print,
    Sound as Sound,
    Stat as Stat,
    TempEntity as TempEntity,
)

# The public names: all of the above but `map_checksum` and these, which are for this project's own use.
__all__ = [name for name in dir() if name[0].isupper() and name not in ("FRAME_RATE", "PLAYER_MODEL")]
