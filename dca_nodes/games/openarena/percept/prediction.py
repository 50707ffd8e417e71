"""An OpenArena player and its moves, in the terms of the neutral prediction."""

import math
from collections.abc import Iterable

from dca_nodes import navigation
from dca_nodes.games.openarena.catalogue import PHYSIQUE
from dca_nodes.games.openarena.effector import FULL
from dca_nodes.games.openarena.messages import View
from dca_nodes.games.openarena.percept.entities import KnownEntity
from dca_nodes.games.openarena.protocol import Motion, Move, PlayerFlag
from dca_nodes.games.prediction import UnderWay, foresee
from dca_nodes.messages import Forecast, Kind, Player, Stance
from dca_nodes.navigation.movement import Keys


def predict(
    view: View, me: Player, entities: Iterable[KnownEntity], geometry: "navigation.Geometry"
) -> tuple[Forecast, Stance] | None:
    """None if nothing is late."""
    player = view.frame.player
    if not (view.unconfirmed or view.awaited) or player.motion != Motion.NORMAL:
        return None
    jump_held = bool(player.flags & PlayerFlag.JUMP_HELD)
    stance = Stance(me.position, me.velocity, me.yaw, me.pitch, me.on_ground, me.crouched, jump_held)
    moves = UnderWay([*map(_keys, view.unconfirmed)], view.awaited, _keys(view.last_move or Move()))
    bodies = (it.state.pos.base for it in entities if it.kind is Kind.PLAYER)
    body = PHYSIQUE._replace(gravity=float(player.gravity))
    return foresee(stance, moves, body, bodies, geometry)


def _keys(move: Move) -> Keys:
    keys = move.forward, move.side, move.up
    scale = PHYSIQUE.speed * max(map(abs, keys)) / FULL / (math.hypot(*keys) or 1)
    return Keys(move.yaw, 0.0 - move.pitch, *(key * scale for key in keys))
