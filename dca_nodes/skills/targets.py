"""Choosing whom to fight, and placing an enemy that is out of view."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from dca_nodes.angles import wrap, yaw_to
from dca_nodes.messages import ENEMIES, Player, Situation, Thing, Vector

AIMING_AT_ME = 25.0
CURRENT_TARGET_SHARE = 0.6
"""The enemy being fought counts as this share of its distance, so that it gets finished."""
MOST_WOUNDS = 5
ALERT_SECONDS = 1.0
TOLD_SECONDS = 3.0
PLAYER_SOUNDS = ("step", "shot", "voice", "pickup")


class Priorities(NamedTuple):
    """What counts beside an enemy's distance, in units of distance. With all at 0, the nearest is chosen."""

    turn: float = 3.0  # against it, for each degree from the crosshair
    threat: float = 300.0  # for it, if it aims at the player
    wound: float = 40.0  # for it, for each hit that it has taken


def choose_target(
    me: Player,
    enemies: Iterable[Thing],
    current: Thing | None = None,
    wounds: Mapping[int | None, int] | None = None,
    priorities: Priorities = Priorities(),  # noqa: B008 (it is a tuple)
) -> Thing | None:
    """The enemy to fight. `wounds` counts the player's hits, by the id of their victim."""

    def cost(enemy: Thing) -> float:
        share = CURRENT_TARGET_SHARE if current and current.id == enemy.id else 1
        return (
            math.dist(me.eye, enemy.position) * share
            + priorities.turn * degrees_off_view(me, enemy.position)
            - priorities.threat * aims_at(enemy, me)
            - priorities.wound * min((wounds or {}).get(enemy.id, 0), MOST_WOUNDS)
        )

    return min(enemies, key=cost, default=None)


def degrees_off_view(me: Player, point: Vector) -> float:
    return abs(wrap(yaw_to(me.position, point) - me.yaw))


def aims_at(enemy: Thing, me: Player) -> bool:
    return abs(wrap(yaw_to(enemy.position, me.position) - enemy.yaw)) < AIMING_AT_ME


def was_just_hurt(seen: Situation) -> bool:
    return seen.last_hurt is not None and seen.last_hurt.time >= seen.now.time - ALERT_SECONDS


def heard_attacker(seen: Situation) -> Vector | None:
    """If the player has just been hurt, roughly where the latest shot or cry came from."""
    since = seen.now.time - ALERT_SECONDS
    sounds = [it for it in seen.heard if it.time >= since and it.sound in ("shot", "voice")]
    return sounds[-1].position if sounds and was_just_hurt(seen) else None


def heard_player(seen: Situation) -> Vector | None:
    """Roughly where someone else has just been heard to move, shoot or pick something up."""
    since = seen.now.time - ALERT_SECONDS
    sounds = [it for it in seen.heard if it.time >= since and it.sound in PLAYER_SOUNDS]
    return sounds[-1].position if sounds else None


def lost_enemy(seen: Situation) -> Vector | None:
    """Where an enemy has just left the view."""
    since = seen.now.time - ALERT_SECONDS
    lost = [it.thing for it in seen.remembered if it.thing.kind in ENEMIES and it.time >= since]
    return lost[-1].position if lost else None


def told_enemy(seen: Situation, within: float = TOLD_SECONDS) -> Vector | None:
    """Where a team-mate has just seen an enemy: the nearest, if several."""
    places = (it.thing.position for it in seen.told if it.time >= seen.now.time - within)
    return min(places, key=lambda place: math.dist(place, seen.now.me.position), default=None)
