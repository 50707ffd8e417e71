"""What pages are shown of a game."""

from collections.abc import Sequence
from functools import lru_cache

import msgspec

from dca_nodes.errors import BadInput
from dca_nodes.games.api import Ability, Board, Flash, Game, Mesh, Object
from dca_nodes.messages import Action, Flag, KnownFlag, Mate, Mover, Player, Proposal, Sighting, Vector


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
    flags: tuple[Flag, ...] = ()
    board: Board | None = None


class Mind(msgspec.Struct, frozen=True):
    """The topic `mind`: one tick's decision. Participants never get it."""

    action: Action
    proposals: dict[str, Proposal] = {}
    remembered: tuple[Sighting, ...] = ()
    told: tuple[Sighting, ...] = ()
    mates: tuple[Mate, ...] = ()
    flags: tuple[KnownFlag, ...] = ()
