"""What a player can hear, and how roughly it is placed."""

import math
from collections.abc import Iterable

from dca_nodes.angles import ahead_of
from dca_nodes.games.openarena.messages import Occurrence, View
from dca_nodes.games.openarena.protocol import EntityKind, Event
from dca_nodes.games.sensing import blurred
from dca_nodes.messages import Heard

EARSHOT = 1330.0
"""The game's mixer fades every sound to nothing over this distance."""
EXPLOSIONS = frozenset({Event.MISSILE_HIT, Event.MISSILE_MISS, Event.MISSILE_MISS_METAL})
FELT_DISTANCE = 800.0
_NO_DIRECTION = 255
_SORTS: dict[int, str] = {
    **dict.fromkeys(range(Event.FOOTSTEP, Event.SWIM + 1), "step"),
    **dict.fromkeys(range(Event.FALL_SHORT, Event.JUMP + 1), "voice"),
    **dict.fromkeys(EXPLOSIONS, "explosion"),
    **dict.fromkeys((Event.TELEPORT_IN, Event.ITEM_RESPAWN, Event.GENERAL_SOUND), "other"),
    Event.PAIN: "voice",
    Event.ITEM_PICKUP: "pickup",
    Event.FIRE_WEAPON: "shot",
}


def hear(view: View, occurrences: Iterable[Occurrence], friends: Iterable[int]) -> list[Heard]:
    """The sounds of the `friends` in view are left out. Any other team-mate sounds like an enemy."""
    me = view.frame.player
    ours = {me.client, *friends}
    heard = {
        (_SORTS[it.event], blurred(it.position)): None
        for it in occurrences
        if it.event in _SORTS and it.entity not in ours and math.dist(me.origin, it.position) < EARSHOT
    }
    return [Heard(view.time, sort, position) for sort, position in heard]


def felt(view: View) -> Heard | None:
    """For a frame in which the player is hurt: the screen shows from which side, though not from how far."""
    player = view.frame.player
    if player.damage_yaw == player.damage_pitch == _NO_DIRECTION:
        return None
    yaw, pitch = (angle * 360 / 256 for angle in (player.damage_yaw, player.damage_pitch))
    return Heard(view.time, "shot", blurred(ahead_of(player.origin, -FELT_DISTANCE, yaw, -pitch)))


def earshots(view: View, occurrences: Iterable[Occurrence]) -> dict[int, float]:
    """By model, how far the sound of each mover carries."""
    started = {it.entity for it in occurrences if it.event == Event.GENERAL_SOUND}
    return {
        it.model: EARSHOT
        for it in view.frame.entities
        if (it.loop_sound or it.number in started) and it.kind == EntityKind.MOVER
    }
