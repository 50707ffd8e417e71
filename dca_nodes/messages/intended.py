"""What is intended: a decider's wishes for the body."""

from typing import Final

import cams
from dca_nodes.messages.base import Part, Vector


class Move(Part, frozen=True):
    """Where the body goes. The direction is in the world, so it holds whoever turns the view."""

    yaw: float = 0.0
    speed: float = 1.0
    """From 0, standing, to 1, running."""
    rise: int = 0
    """1 jumps, swims up or climbs; -1 crouches or dives."""
    landing: Vector | None = None
    """Where a jump must get to, if it matters. A game with several kinds of jump picks one that does."""


STAND: Final = Move(speed=0.0)


class Look(Part, frozen=True):
    yaw: float
    pitch: float = 0.0


class Proposal(cams.Message):
    """A decider's wish for some parts of the body. None leaves a part to other deciders."""

    layer: str
    """The layer, goal or behaviour that made it."""
    move: Move | None = None
    look: Look | None = None
    trigger: bool | None = None
    """Fires; when dead, asks to respawn."""
    weapon: int | None = None
    why: str = ""
    route: tuple[Vector, ...] = ()
    """The next few points that the decider means to pass, for people who watch. No body acts on it."""
