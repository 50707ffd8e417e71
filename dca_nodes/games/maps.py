"""A map of any game, and its pictures."""

from typing import NamedTuple

import msgspec

from dca_nodes.games.features import Feature

MAP_TIME_LIMIT = 300.0


class Map(msgspec.Struct, frozen=True):
    """A map, and the terms on which it is played."""

    id: str
    """As in `Percept.level`: the same for the same map, whatever it is called."""
    name: str
    title: str
    data: bytes
    """Whatever the game needs to load it and to draw it."""
    time_limit: float = MAP_TIME_LIMIT
    """In game seconds."""
    deathmatch: bool = False
    """Whether the map is made for deathmatch alone, with no start for a single player."""
    features: tuple[Feature, ...] = ()
    transitions: tuple[tuple[str, str], ...] = ()
    level: int | None = None
    """With `seed`, the place on the ladder."""
    seed: int | None = None
    has_flags: bool = False
    """Whether capture the flag can be played on it."""
    archive: str = ""
    """The user's file that it came from, for a game that needs more of that than `data`."""

    def within(self, seconds: float | None) -> "Map":
        """With another time limit, if one is given."""
        return msgspec.structs.replace(self, time_limit=seconds) if seconds else self


class Floor(NamedTuple):
    """A surface that faces up, for a plan of the map."""

    height: float
    kind: str
    """ "ground", "water" or "lava"."""
    corners: list[tuple[int, int]]


class Batch(msgspec.Struct, frozen=True):
    """A run of vertices that is drawn in one call. Model 0 is the world, and any other a `Mover`."""

    model: int
    texture: str
    translucent: bool
    first: int
    count: int


class Mesh(msgspec.Struct, frozen=True):
    """A map as triangles and textures, ready for WebGL."""

    vertices: bytes
    """Three to a triangle, clockwise, each eight float32: position, normal and place in the texture."""
    batches: list[Batch]
    textures: dict[str, bytes]
    """Squares of RGB."""
    texture_size: int
