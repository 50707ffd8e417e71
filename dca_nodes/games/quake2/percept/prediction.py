"""From a frame to the moment at which its action will land, for a player whose moves are still under way."""

import math
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from dca_nodes import navigation
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.percept.entities import KnownEntity
from dca_nodes.games.quake2.protocol import Motion, Move, PlayerState
from dca_nodes.messages import ENEMIES, Forecast, Kind, Physique, Stance, Thing, Vector
from dca_nodes.messages.solids import STOPS_SHOTS
from dca_nodes.navigation.movement import Keys, advance, drift

_JUMP_HELD, _VAULTING, _FROZEN = 2, 8, 32
_TIMER_SECONDS = 0.008
_WITHIN_REACH = 400.0


def predict(
    view: View, entities: Iterable[KnownEntity], geometry: "navigation.Geometry"
) -> tuple[Forecast, Stance] | None:
    """What is certain, and the likeliest stance when this frame's action lands. None if nothing is late.

    As in the game's own client, a body that is bumped into stops the player even if it is not in view.
    """
    player = view.frame.player
    if not (view.unconfirmed or view.awaited) or player.motion != Motion.NORMAL:
        return None
    body = Physique(gravity=player.gravity)
    others = [
        entity.state.origin
        for entity in entities
        if entity.kind in ENEMIES and math.dist(entity.centre, player.origin) < _WITHIN_REACH
    ]
    stance = stance_of(player)
    for move in view.unconfirmed:
        stance = advance(stance, keys_of(move), geometry, body, others)
    forecast = Forecast(stance, view.awaited)
    held = keys_of(view.last_move or Move())._replace(yaw=stance.yaw, pitch=stance.pitch)
    for _ in view.awaited:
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


def stance_of(player: PlayerState) -> Stance:
    pitch, yaw, _ = player.view_angles
    return Stance(
        player.origin,
        player.velocity,
        yaw,
        0.0 - pitch,
        player.on_ground,
        player.ducked,
        jump_held=bool(player.flags & _JUMP_HELD),
        recovery=player.timer * _TIMER_SECONDS,
        vaulting=bool(player.flags & _VAULTING),
        frozen=bool(player.flags & _FROZEN),
    )


def keys_of(move: Move) -> Keys:
    return Keys(move.yaw, 0.0 - move.pitch, move.forward, move.side, move.up)
