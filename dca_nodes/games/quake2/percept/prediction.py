"""A Quake II player and its moves, in the terms of the neutral prediction."""

from collections.abc import Iterable

from dca_nodes import navigation
from dca_nodes.games.prediction import UnderWay, foresee
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.percept.entities import KnownEntity
from dca_nodes.games.quake2.protocol import Motion, Move, PlayerState
from dca_nodes.messages import ENEMIES, Forecast, Physique, Stance
from dca_nodes.navigation.movement import Keys

_JUMP_HELD, _VAULTING, _FROZEN = 2, 8, 32
_TIMER_SECONDS = 0.008


def predict(
    view: View, entities: Iterable[KnownEntity], geometry: "navigation.Geometry"
) -> tuple[Forecast, Stance] | None:
    """None if nothing is late."""
    player = view.frame.player
    if not (view.unconfirmed or view.awaited) or player.motion != Motion.NORMAL:
        return None
    moves = UnderWay([*map(keys_of, view.unconfirmed)], view.awaited, keys_of(view.last_move or Move()))
    bodies = (entity.state.origin for entity in entities if entity.kind in ENEMIES)
    return foresee(stance_of(player), moves, Physique(gravity=player.gravity), bodies, geometry)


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
