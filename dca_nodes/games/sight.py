"""What a player can see. The server sends all that might be visible, walls or not."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Protocol, TypeVar

from dca_nodes import navigation
from dca_nodes.angles import direction
from dca_nodes.messages import ENEMIES, SENSOR_REACH, Fixture, Kind, Mover, Player, Vector
from dca_nodes.messages.sensed import FixtureKind
from dca_nodes.messages.solids import STOPS_SIGHT, Box

FIELD_OF_VIEW = 106.0
SCREEN_SHAPE = 9 / 16
BODY_RADIUS = 16.0
HEAD_HEIGHT = 20.0
SURFACE = 2.0
"""A line of sight that ends this near a fixture's box has met the fixture."""
TOUCH = (18.0, 18.0, 34.0)
"""A little more than the body reaches from its position."""


class _Entity(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def centre(self) -> Vector: ...


Entity = TypeVar("Entity", bound=_Entity)


class Sight:
    """The view from a player's eye in one frame. Nothing counts unless it is on the screen and not hidden."""

    def __init__(
        self, me: Player, geometry: "navigation.Geometry", field_of_view: float = FIELD_OF_VIEW
    ) -> None:
        self.eye, self._position = me.eye, me.position
        self._axes = (
            *direction(me.yaw, me.pitch),
            *direction(me.yaw + 90),
            *direction(me.yaw, me.pitch + 90),
        )
        self._spread = math.tan(math.radians(field_of_view / 2))
        self._geometry = geometry

    def entities(self, entities: Iterable[Entity]) -> list[Entity]:
        """Nearest first."""
        eye, clear, seen = self.eye, self._geometry.clear, []
        for entity in entities:
            x, y, z = centre = entity.centre
            if self.is_on_screen(centre) and (
                clear(eye, centre) or (entity.kind in ENEMIES and clear(eye, (x, y, z + HEAD_HEIGHT)))
            ):
                seen.append(entity)
        return sorted(seen, key=lambda entity: math.dist(eye, entity.centre))

    def fixtures(self, fittings: Iterable[tuple[FixtureKind, Box, object, bool]]) -> tuple[Fixture, ...]:
        eye, seen = self.eye, []
        for kind, box, _, looks_like_a_wall in fittings:
            x, y, _ = centre = box.centre
            spot = x, y, min(max(eye[2], box.low[2]), box.high[2])  # Of a tall one, what is at eye level.
            if not looks_like_a_wall and math.dist(eye, spot) < SENSOR_REACH and self.is_on_screen(spot):
                end = self._geometry.trace(eye, spot, mask=STOPS_SIGHT).end
                if all(box.low[axis] - SURFACE <= end[axis] <= box.high[axis] + SURFACE for axis in range(3)):
                    seen.append(Fixture(kind, centre))
        return tuple(seen)

    def movers(self, movers: Iterable[Mover], earshots: Mapping[int, float]) -> tuple[Mover, ...]:
        """Those that are seen, heard or touched. `earshots` says how far each model's sound carries now."""
        here = self._position
        return tuple(
            mover
            for mover in movers
            if (box := self._geometry.bounds(mover.model))
            and (
                math.dist(here, box.centre) < earshots.get(mover.model, 0.0)
                or box.grown(*TOUCH).nearest(here) == here
                or self._shows(mover.model, box)
            )
        )

    def _shows(self, model: int, box: Box) -> bool:
        corners = itertools.product(*zip(box.low, box.high, strict=True))
        for x, y, z in (box.centre, box.nearest(self.eye), *corners):
            if self.is_on_screen((x, y, z)):
                hit = self._geometry.trace(self.eye, (x, y, z), mask=STOPS_SIGHT)
                if hit.model == model or hit.fraction == 1:
                    return True
        return False

    def is_on_screen(self, point: Vector) -> bool:
        (x, y, z), (ex, ey, ez) = point, self.eye
        fx, fy, fz, lx, ly, _, ux, uy, uz = self._axes
        dx, dy, dz = x - ex, y - ey, z - ez
        reach = (dx * fx + dy * fy + dz * fz) * self._spread
        return (
            reach > 0
            and abs(dx * lx + dy * ly) <= reach + BODY_RADIUS
            and abs(dx * ux + dy * uy + dz * uz) <= reach * SCREEN_SHAPE + BODY_RADIUS
        )
