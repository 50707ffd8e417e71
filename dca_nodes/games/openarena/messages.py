"""What passes between the OpenArena body and the agents that translate for it."""

import cams
from dca_nodes.games.openarena.protocol import Frame, Move
from dca_nodes.messages import Part, Vector


@cams.stable_id("OpenArenaLevel")
class Level(cams.Retained):
    """The level that the player is in, with its map."""

    episode: int
    id: str
    """The neutral `Percept.level`."""
    name: str
    bsp: bytes
    """Without the lighting, which is most of a map."""
    game_type: int = 0
    """The server's `g_gametype`, which decides what is in the level."""
    gravity: float = 800.0


@cams.stable_id("OpenArenaConfigStrings")
class ConfigStrings(cams.Retained):
    """The config strings as they stand, which name the players and tell the scores and the flags' state."""

    configstrings: dict[int, str]


@cams.stable_id("OpenArenaView")
class View(cams.Message):
    """One frame's state."""

    episode: int
    time: float
    frame: Frame
    unconfirmed: tuple[Move, ...] = ()
    """The moves that the body has sent and that the frame does not show yet, oldest first."""
    awaited: tuple[float, ...] = ()
    """The times of the earlier views whose controls are on their way to the body."""
    last_move: Move | None = None
    """Given with `awaited`: the likeliest guess at those controls."""


class Occurrence(Part, frozen=True, array_like=True):
    """One of the game's events. What `parameter`, `other` and `other2` mean depends on the event."""

    event: int
    entity: int
    position: Vector
    parameter: int = 0
    other: int = 0
    other2: int = 0


@cams.stable_id("OpenArenaEffects")
class Effects(cams.Event):
    """What passes in a moment. It is sent ahead of the view, so that none is lost with a skipped frame."""

    episode: int
    occurrences: tuple[Occurrence, ...] = ()
    announcements: tuple[str, ...] = ()


@cams.stable_id("OpenArenaControls")
class Controls(cams.Message):
    """One frame's keys and mouse."""

    move: Move
