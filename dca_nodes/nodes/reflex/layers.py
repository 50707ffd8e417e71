"""The reflex layers, highest first. Each proposes something, or returns None to let the next one try."""

import math
from random import Random

from dca_nodes.angles import wrap, yaw_to
from dca_nodes.messages import STAND, Look, Move, Part, Proposal, Situation
from dca_nodes.messages.sensed import ENEMIES, NOT_HELD, Kind, Percept, Player, Thing
from dca_nodes.skills import Aim

STUCK_SECONDS = 0.7
STUCK_DISTANCE = 32.0
ESCAPE_SECONDS = 0.6
AIM_TOLERANCE = 10.0
WANDER_TURN_RATE = 150.0
FULL_HEALTH = 100


def dead(now: Percept) -> Proposal | None:
    """Do nothing when dead."""
    if now.me.alive:
        return None
    return Proposal("dead", move=STAND, look=Look(now.me.yaw, now.me.pitch), trigger=False)


class Escape(Part, frozen=True):
    """A manoeuvre to get unstuck: the only state that the reflex agent keeps."""

    began: float
    yaw: float


def escape_if_stuck(seen: Situation, last: Escape | None, rng: Random) -> Escape | None:
    """Begin a new escape if the player has hardly moved of late, and the last one has had its chance."""
    now = seen.now
    if last and 0 <= now.time - last.began < ESCAPE_SECONDS + STUCK_SECONDS:
        return last
    since = now.time - STUCK_SECONDS
    if not seen.trail or seen.trail[0].time > since:
        return None
    lately = (moment for moment in seen.trail if moment.time >= since)
    if any(math.dist(moment.position, now.me.position) > STUCK_DISTANCE for moment in lately):
        return None
    return Escape(now.time, wrap(now.me.yaw + rng.uniform(70, 250)))


def unstuck(now: Percept, escape: Escape | None, aim: Aim) -> Proposal | None:
    """Hop, and run off in another direction."""
    if escape is None or now.time - escape.began >= ESCAPE_SECONDS:
        return None
    move = Move(escape.yaw, rise=int(now.time == escape.began))
    return Proposal("unstuck", move, aim.turn(now, escape.yaw), trigger=False, why="not getting anywhere")


def fire(now: Percept, reach: float, aim: Aim) -> Proposal | None:
    """Close in on the nearest enemy in range, and shoot once facing it."""
    enemy = next((thing for thing in _within(now, reach) if thing.kind in ENEMIES), None)
    if enemy is None:
        return None
    move, (look, facing) = Move(yaw_to(now.me.eye, enemy.position)), aim.at(now, now.me.eye, enemy.position)
    return Proposal("fire", move=move, look=look, trigger=facing, why=f"{enemy.name} in range")


def approach(now: Percept, reach: float, aim: Aim) -> Proposal | None:
    """Run straight at a goal that is near and in view: the level's own goal before any other."""
    goals = [thing for thing in _within(now, reach) if _is_goal(thing, now.me)]
    if not goals:
        return None
    goal = min(goals, key=lambda thing: thing.kind is not Kind.GOAL)
    yaw = yaw_to(now.me.position, goal.position)
    return Proposal("approach", Move(yaw), aim.turn(now, yaw), trigger=False, why=f"{goal.name} is near")


def wander(now: Percept, rng: Random) -> Proposal:
    """Move at random, preferring to go forward and to turn left."""
    (turn,) = rng.choices((0, 1, -1), weights=(55, 30, 15))
    yaw = wrap(now.me.yaw + turn * WANDER_TURN_RATE * now.period)
    return Proposal("wander", move=Move(yaw), look=Look(yaw), trigger=False)


def _within(now: Percept, reach: float) -> list[Thing]:
    return [thing for thing in now.things if math.dist(thing.position, now.me.position) <= reach]


def _is_goal(thing: Thing, me: Player) -> bool:
    if thing.kind is Kind.HEALTH:
        return me.health < FULL_HEALTH
    if thing.kind is Kind.WEAPON:
        return thing.slot is not None and me.shots[thing.slot] == NOT_HELD
    return thing.kind in ENEMIES or thing.kind in (Kind.GOAL, Kind.KEY)
