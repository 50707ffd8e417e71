"""Quake II's network protocol 34, free of I/O: bytes and times go in, bytes and happenings come out."""

# isort: skip_file
from dca_nodes.games.quake2.protocol.checksums import map_checksum as map_checksum
from dca_nodes.games.quake2.protocol.commands import Move
from dca_nodes.games.quake2.protocol.happenings import (
    BRUSH_SOLID as BRUSH_SOLID,
    FRAME_RATE as FRAME_RATE,
    FRAME_SECONDS,
    PLAYER_MODEL as PLAYER_MODEL,
    ConfigIndex,
    ConfigString,
    EntityState,
    Frame,
    Happening,
    Inventory,
    LevelEntered,
    LevelLeft,
    Motion,
    MuzzleFlash,
    PlayerState,
    Print,
    Sound,
    Stat,
    TempEntity,
)

# The public names. Those imported `as` themselves are for this project's own use.
__all__ = [
    "FRAME_SECONDS",
    "ConfigIndex",
    "ConfigString",
    "EntityState",
    "Frame",
    "Happening",
    "Inventory",
    "LevelEntered",
    "LevelLeft",
    "Motion",
    "Move",
    "MuzzleFlash",
    "PlayerState",
    "Print",
    "Sound",
    "Stat",
    "TempEntity",
]
