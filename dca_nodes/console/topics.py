"""What pages are shown of a game."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from dca_nodes.errors import BadInput
from dca_nodes.games.api import Ability, Flash, Game, Mesh, Object
from dca_nodes.messages import Action, KnownFlag, Mate, Mover, Player, Proposal, Sighting, Vector

MAX_CURVE_STEPS = 120


class Place(msgspec.Struct, frozen=True):
    """The topic `place`: the level."""

    title: str
    mesh: Mesh | None = None
    problem: str = ""
    """Why there is no mesh."""


@lru_cache(maxsize=4)
def place_of(game: Game, title: str, data: bytes) -> msgspec.Raw:
    place = Place(title, problem="This game does not give the level's geometry.")
    try:
        place = Place(title, game.mesh(data)) if Ability.DRAW in game.abilities else place
    except BadInput as error:
        place = Place(title, problem=str(error))
    return msgspec.Raw(msgspec.json.encode(place))


class Notice(msgspec.Struct, frozen=True, omit_defaults=True):
    """Something that the player feels or hears."""

    kind: str
    text: str = ""
    position: Vector | None = None


class ScreenFrame(msgspec.Struct, frozen=True):
    """The topic `frame`: what the game would put on this player's screen, and nothing of any mind."""

    episode: int
    time: float
    period: float
    me: Player
    figures: Sequence[Object]
    """All that there is to draw. A wall may hide some."""
    movers: tuple[Mover, ...]
    weapons: tuple[str, ...] = ()
    """The name of the weapon in each slot, where it is known."""
    flashes: Sequence[Flash] = ()
    notices: list[Notice] = []


class Mind(msgspec.Struct, frozen=True):
    """The topic `mind`: one tick's decision. Participants never get it."""

    action: Action
    proposals: dict[str, Proposal] = {}
    remembered: tuple[Sighting, ...] = ()
    told: tuple[Sighting, ...] = ()
    mates: tuple[Mate, ...] = ()
    flags: tuple[KnownFlag, ...] = ()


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
