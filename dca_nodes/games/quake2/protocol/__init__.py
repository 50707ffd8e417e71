"""Quake II's network protocol 34, free of I/O: bytes and times go in, bytes and happenings come out."""

from dca_nodes.games.quake2.protocol.checksums import map_checksum
from dca_nodes.games.quake2.protocol.commands import Move
from dca_nodes.games.quake2.protocol.happenings import (
    BRUSH_SOLID,
    FRAME_SECONDS,
    PLAYER_MODEL,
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

__all__ = [
    "BRUSH_SOLID",
    "FRAME_SECONDS",
    "PLAYER_MODEL",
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
    "map_checksum",
]
