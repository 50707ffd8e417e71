"""Open space that acts on a player: triggers that hurt or push, lasers, and the way of a wheel."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from dca_nodes.angles import ahead_of, pitch_to, yaw_to
from dca_nodes.games.bsp.entities import BspEntity
from dca_nodes.games.bsp.ways import CRUSHING_DAMAGE, angles_of, heading_of, swept
from dca_nodes.games.bsp.wiring import Wiring
from dca_nodes.games.quake2.maps.bsp import Bsp
from dca_nodes.messages.base import ZERO
from dca_nodes.messages.graph import Effect, Zone
from dca_nodes.messages.solids import STOPS_SHOTS
from dca_nodes.navigation import Box, Point

_KILLING_DAMAGE = 50  # in a frame
_PADDING = (3, 3, 3)  # The server pads a trigger twice, and the player once.
_CLEARANCE = (12, 12, -1)  # of a wheel: the server turns a player's box along with it
_BEAM, _BEAM_LENGTH = Box((-2.0, -2.0, -2.0), (2.0, 2.0, 2.0)), 2048
_STRIPS = 8  # that cover a circle

# Bits of spawnflags.
_STARTS_OFF, _HURTS_SLOWLY = 1, 16
_PUSHES_ONCE = 1
_STARTS_ON, _ABOUT_X, _ABOUT_Y, _HURTS_TO_TOUCH = 1, 4, 8, 16


def zones_of(bsp: Bsp, wiring: Wiring) -> Iterator[Zone]:
    for trigger in bsp.find_with_models("trigger_hurt"):
        if not trigger.flags & _STARTS_OFF or wiring.fires_by_itself(trigger):
            kills = trigger.number("dmg") >= _KILLING_DAMAGE and not trigger.flags & _HURTS_SLOWLY
            yield Zone(bsp.box_of(trigger).grown(*_PADDING), Effect.KILLS if kills else Effect.HURTS)
    for pad in bsp.find_with_models("trigger_push"):
        if any(angles_of(pad)) and not pad.flags & _PUSHES_ONCE:  # With no angles it has no direction.
            x, y, z = (10 * pad.number("speed", 1000) * part for part in heading_of(pad))
            yield Zone(bsp.box_of(pad).grown(*_PADDING), Effect.PUSHES, (x, y, z))
    if lasers := [
        it for it in bsp.find("target_laser") if it.flags & _STARTS_ON or wiring.fires_by_itself(it)
    ]:
        geometry = bsp.geometry()
        for laser in lasers:
            beam = geometry.trace(laser.origin, _aim_of(bsp, laser, wiring), mask=STOPS_SHOTS)
            yield from (Zone(box, Effect.HURTS) for box in swept(_BEAM, laser.origin, beam.end))
    for wheel in bsp.find_with_models("func_rotating"):
        if wheel.flags & _STARTS_ON or wheel.get("targetname"):
            # Even the weakest wheel kills a player whom it pins. A gentle turntable may be ridden.
            is_gentle = wheel.number("dmg") < CRUSHING_DAMAGE and not wheel.flags & _HURTS_TO_TOUCH
            effect = Effect.CRUSHES if is_gentle and not wheel.flags & (_ABOUT_X | _ABOUT_Y) else Effect.HURTS
            yield from (Zone(box.grown(*_CLEARANCE), effect) for box in _swept_by(bsp, wheel))


def _aim_of(bsp: Bsp, laser: BspEntity, wiring: Wiring) -> Point:
    start, towards = ZERO, heading_of(laser)
    if target := wiring.target(laser):
        start, towards = laser.origin, bsp.box_of(target).centre if target.model else target.origin
    return ahead_of(laser.origin, _BEAM_LENGTH, yaw_to(start, towards), pitch_to(start, towards))


def _swept_by(bsp: Bsp, wheel: BspEntity) -> Iterator[Box]:
    """Boxes that cover the cylinder in which a model turns."""
    axis = 0 if wheel.flags & _ABOUT_X else 1 if wheel.flags & _ABOUT_Y else 2
    along, across = (other for other in range(3) if other != axis)
    bounds, corners = bsp.bounds(wheel.model or 0), _corners_of(bsp, wheel.model or 0)
    radius = max((math.hypot(it[along], it[across]) for it in corners), default=0.0)
    for near, far in itertools.pairwise(np.linspace(-radius, radius, _STRIPS + 1).tolist()):
        half = math.sqrt(radius**2 - min(abs(near), abs(far)) ** 2)
        low, high = list(bounds.low), list(bounds.high)
        low[along], high[along], low[across], high[across] = near, far, -half, half
        yield Box((low[0], low[1], low[2]), (high[0], high[1], high[2])).moved(wheel.origin)


def _corners_of(bsp: Bsp, model: int) -> list[list[float]]:
    first, count = bsp.models[["first_face", "faces"]][model].tolist()
    ranges = bsp.faces[["first_edge", "edges"]][first : first + count].tolist()
    edges = [abs(edge) for start, size in ranges for edge in bsp.face_edges[start : start + size].tolist()]
    corners: list[list[float]] = bsp.vertices["position"][bsp.edges["vertices"][edges].ravel()].tolist()
    return corners
