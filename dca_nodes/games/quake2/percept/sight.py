"""What a player can see. The server sends all that might be visible, walls or not."""

import math
from collections.abc import Iterable

from dca_nodes.angles import direction
from dca_nodes.games.quake2.percept.scene import Entity
from dca_nodes.messages import ENEMIES, Player
from dca_nodes.navigation.geometry import Geometry

SCREEN_SHAPE = 9 / 16
BODY_RADIUS = 16.0
HEAD_HEIGHT = 20.0


def in_view(entities: Iterable[Entity], me: Player, field_of_view: float, geometry: Geometry) -> list[Entity]:
    """Those that are at least partly on the player's screen and not hidden, nearest first."""
    eye = ex, ey, ez = me.eye
    fx, fy, fz = direction(me.yaw, me.pitch)
    lx, ly, _ = direction(me.yaw + 90)
    ux, uy, uz = direction(me.yaw, me.pitch + 90)
    spread = math.tan(math.radians(field_of_view / 2))
    seen = []
    for entity in entities:
        x, y, z = entity.centre
        dx, dy, dz = x - ex, y - ey, z - ez
        ahead = dx * fx + dy * fy + dz * fz
        on_screen = (
            ahead > 0
            and abs(dx * lx + dy * ly) <= ahead * spread + BODY_RADIUS
            and abs(dx * ux + dy * uy + dz * uz) <= ahead * spread * SCREEN_SHAPE + BODY_RADIUS
        )
        if on_screen and (
            geometry.clear(eye, entity.centre)
            or (entity.look.kind in ENEMIES and geometry.clear(eye, (x, y, z + HEAD_HEIGHT)))
        ):
            seen.append(entity)
    return sorted(seen, key=lambda entity: math.dist(eye, entity.centre))
