"""What a player can see. The server sends all that might be visible, walls or not."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Protocol, TypeVar

import numpy as np

from dca_nodes import navigation
from dca_nodes.angles import FIELD_OF_VIEW
from dca_nodes.games.bsp.fixtures import MapFixture
from dca_nodes.messages import ENEMIES, Fixture, Kind, Mover, Player, Vector
from dca_nodes.navigation.arrays import rows_of


class _Entity(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def centre(self) -> Vector: ...


Entity = TypeVar("Entity", bound=_Entity)
_centre_of = attrgetter("centre")


class Fittings:
    """Those of a map's fixtures that a player can tell from a wall."""

    def __init__(self, fixtures: Iterable[MapFixture]) -> None:
        plain = [it for it in fixtures if not it.looks_like_a_wall]
        self.fixtures = [Fixture(it.kind, it.box.centre) for it in plain]
        self.boxes = rows_of([it.box for it in plain])


class Sight:
    """The view from a player's eye in one frame. Nothing counts unless it is on the screen and not hidden."""

    def __init__(
        self, me: Player, geometry: "navigation.Geometry", field_of_view: float = FIELD_OF_VIEW
    ) -> None:
        x, y, z, yaw, pitch = map(float, (*me.position, me.yaw, me.pitch))
        self._position, self._eye = (x, y, z), (x, y, z + me.eye_height)
        self._gaze = x, y, self._eye[2], yaw, pitch, math.tan(math.radians(field_of_view / 2))
        self._geometry = geometry

    def entities(self, entities: Iterable[Entity]) -> list[Entity]:
        """Nearest first. An enemy is seen if only its head shows."""
        if not (listed := list(entities)):
            return []
        coordinates = np.fromiter(chain.from_iterable(map(_centre_of, listed)), float, 3 * len(listed))
        points = navigation.senses.see_points(self._geometry.world, self._gaze, coordinates)
        seen = [listed[index] for index, by_head in points if not by_head or listed[index].kind in ENEMIES]
        if len(seen) > 1:
            seen.sort(key=lambda entity: math.dist(self._eye, entity.centre))
        return seen

    def fixtures(self, fittings: Fittings) -> tuple[Fixture, ...]:
        if not fittings.fixtures:
            return ()
        seen = navigation.senses.see_boxes(self._geometry.world, self._gaze, fittings.boxes)
        return tuple(map(fittings.fixtures.__getitem__, seen))

    def movers(self, movers: Sequence[Mover], earshots: Mapping[int, float]) -> tuple[Mover, ...]:
        """Those that are seen, heard or touched. `earshots` says how far each model's sound carries now."""
        noticed = navigation.senses.notice_models(self._geometry.world, self._gaze, self._position)
        for model, earshot in earshots.items():
            if (box := self._geometry.bounds(model)) and math.dist(self._position, box.centre) < earshot:
                noticed.append(model)
        return tuple([mover for mover in movers if mover.model in noticed])
