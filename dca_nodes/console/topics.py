"""What pages are shown of a game."""

from functools import lru_cache

import msgspec

from dca_nodes.console.mesh import Mesh, mesh_of
from dca_nodes.errors import BadInput
from dca_nodes.messages import Action, Kind, Mover, Player, Proposal, Sighting, Vector

MAX_CURVE_STEPS = 120


class Place(msgspec.Struct, frozen=True):
    """The topic `place`: the level."""

    title: str
    mesh: Mesh | None = None
    problem: str = ""
    """Why there is no mesh."""


@lru_cache(maxsize=4)
def place_of(title: str, bsp: bytes) -> msgspec.Raw:
    try:
        place = Place(title, mesh_of(bsp))
    except BadInput as error:
        place = Place(title, problem=str(error))
    return msgspec.Raw(msgspec.json.encode(place))


class Figure(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something to draw, which a wall may hide."""

    id: int
    kind: Kind
    name: str
    position: Vector
    yaw: float
    seen: bool = False
    label: str = ""
    """A player's name."""
    crouched: bool = False


class Flash(msgspec.Struct, frozen=True):
    """A passing effect: "blood", "sparks", "explosion", "shot", or a "beam" that has an end."""

    kind: str
    position: Vector
    end: Vector | None = None


class Notice(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that the player feels or hears."""

    kind: str
    text: str = ""
    position: Vector | None = None


class Frame(msgspec.Struct, frozen=True):
    """The topic `frame`: what the game would put on this player's screen, and nothing of any mind."""

    episode: int
    time: float
    period: float
    me: Player
    figures: list[Figure]
    movers: tuple[Mover, ...]
    weapons: tuple[str, ...] = ()
    """The name of the weapon in each slot, where it is known."""
    flashes: list[Flash] = []
    notices: list[Notice] = []


class Mind(msgspec.Struct, frozen=True):
    """The topic `mind`: one tick's decision. Participants never get it."""

    action: Action
    proposals: dict[str, Proposal] = {}
    remembered: tuple[Sighting, ...] = ()


class Curve(msgspec.Struct):
    """The topic `curve`: counts in equal steps of game time, which widen as the game grows long."""

    step: float = 15.0
    seconds: float = 0.0
    kills: list[int] = msgspec.field(default_factory=lambda: [0])
    deaths: list[int] = msgspec.field(default_factory=lambda: [0])

    def advance(self, seconds: float) -> None:
        self.seconds += seconds
        while self.seconds > self.step * len(self.kills):
            if len(self.kills) == MAX_CURVE_STEPS:
                self.step *= 2
                self.kills, self.deaths = _in_pairs(self.kills), _in_pairs(self.deaths)
            self.kills.append(0)
            self.deaths.append(0)


def _in_pairs(counts: list[int]) -> list[int]:
    return [a + b for a, b in zip(counts[::2], counts[1::2], strict=True)]
