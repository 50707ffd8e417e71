"""OpenArena's network protocol 71, free of I/O: bytes and times go in, bytes and happenings come out."""

# isort: skip_file
from dca_nodes.games.openarena.protocol.happenings import (
    ConfigString as ConfigString,
    EntityState as EntityState,
    Frame as Frame,
    Happening as Happening,
    LevelEntered as LevelEntered,
    LevelLeft as LevelLeft,
    Move as Move,
    PlayerState as PlayerState,
    Print as Print,
    Trajectory as Trajectory,
    Vector as Vector,
    parse_info as parse_info,
)
from dca_nodes.games.openarena.protocol.numbers import (
    EVENT_MASK as EVENT_MASK,
    FRAME_MS as FRAME_MS,
    FRAME_RATE as FRAME_RATE,
    FRAME_SECONDS as FRAME_SECONDS,
    NO_ENTITY as NO_ENTITY,
    WORLD_ENTITY as WORLD_ENTITY,
    ConfigIndex as ConfigIndex,
    Course as Course,
    EntityFlag as EntityFlag,
    EntityKind as EntityKind,
    Event as Event,
    Motion as Motion,
    Persistant as Persistant,
    PlayerFlag as PlayerFlag,
    Powerup as Powerup,
    Stat as Stat,
    Team as Team,
)

# The public names. The others are for this project's own use.
__all__ = [
    "FRAME_SECONDS",
    "ConfigIndex",
    "ConfigString",
    "EntityKind",
    "EntityState",
    "Event",
    "Frame",
    "Happening",
    "LevelEntered",
    "LevelLeft",
    "Motion",
    "Move",
    "Persistant",
    "PlayerState",
    "Print",
    "Stat",
    "Trajectory",
    "parse_info",
]


def prepare() -> None:
    """Compile the bit reading, or load it. A client does so by itself."""
    from dca_nodes.games.openarena.protocol import decoder  # Those who need only the types are spared numba.

    decoder.prepare()
