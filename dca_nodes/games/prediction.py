"""From a frame to the moment at which its action will land, for a player whose moves are still under way."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from dca_nodes import navigation
from dca_nodes.messages import ENEMIES, Forecast, Kind, Physique, Stance, Thing, Vector
from dca_nodes.messages.solids import STOPS_SHOTS
from dca_nodes.navigation.movement import Keys, advance, drift

_WITHIN_REACH = 400.0


class UnderWay(NamedTuple):
    sent: Sequence[Keys]
    """The moves that the body has sent and that the frame does not show yet, oldest first."""
    awaited: tuple[float, ...]
    """The times of the earlier frames whose actions have yet to reach the body."""
    guess: Keys
    """At the keys of those actions."""


def foresee(
    stance: Stance, moves: UnderWay, body: Physique, bodies: Iterable[Vector], geometry: "navigation.Geometry"
) -> tuple[Forecast, Stance]:
    """What is certain, and the likeliest stance when this frame's action lands.

    As in the games' own clients, any of the `bodies` that is bumped into stops the player, in view or not.
    """
    others = [it for it in bodies if math.dist(it, stance.position) < _WITHIN_REACH]
    for keys in moves.sent:
        stance = advance(stance, keys, geometry, body, others)
    forecast, held = Forecast(stance, moves.awaited), moves.guess._replace(yaw=stance.yaw, pitch=stance.pitch)
    for _ in moves.awaited:
        stance = advance(stance, held, geometry, body, others)
    return forecast, stance


def extrapolate(
    things: Sequence[Thing], seconds: float, me: Vector, geometry: "navigation.Geometry"
) -> tuple[Thing, ...]:
    """The things as they will be if each keeps its speed, nearest first."""

    def later(thing: Thing) -> Thing:
        if thing.kind in ENEMIES:
            body = Physique(period=seconds)
            return replace(thing, position=drift(thing.position, thing.velocity, body, geometry, [me]))
        if thing.kind is Kind.PROJECTILE:
            x, y, z = (at + speed * seconds for at, speed in zip(thing.position, thing.velocity, strict=True))
            flight = geometry.trace(thing.position, (x, y, z), mask=STOPS_SHOTS)
            return replace(thing, position=flight.end)
        return thing

    moved = (later(thing) if any(thing.velocity) else thing for thing in things)
    return tuple(sorted(moved, key=lambda thing: math.dist(me, thing.position)))
