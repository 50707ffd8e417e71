"""The planner's goals, highest priority first. Each says where to go and why, or returns None."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from dca_nodes.messages import NOT_HELD, Kind, Medium, Percept, Thing, Vector
from dca_nodes.navigation import Navigator, Spot
from dca_nodes.nodes.planner.exploration import Exploration
from dca_nodes.nodes.planner.knowledge import Knowledge

BREATH_SECONDS = 8.0
WEAK = 35
HEALTHY = 90
DASH_SECONDS = 1.2
"""A CD this near is taken, whatever else is going on."""
PLENTY_OF_SHOTS = 40
PLENTY_OF_ARMOUR = 100
LOYALTY = 2.0
"""What is already being fetched counts as this many times nearer, so that the planner does not dither."""


class Intent(NamedTuple):
    goal: str
    why: str
    destination: Vector
    thing: Thing | None = None
    """What is to be fetched or fought there."""
    node: int | None = None
    """What is to be looked at there."""


@dataclass
class Outlook:
    """All that a goal may consult."""

    now: Percept
    knowledge: Knowledge
    navigator: Navigator
    exploration: Exploration
    enemy: Thing | None
    seconds_without_air: float
    intent: Intent | None
    """What the planner has been doing."""
    chance: Callable[[], Random]

    def nearest(self, things: Iterable[Thing], within: float = math.inf) -> Thing | None:
        """The one that is quickest to get, if any can be got within so many seconds."""
        fetching = self.intent.thing.id if self.intent and self.intent.thing else None
        best = None
        for thing in things:
            seconds = self.navigator.seconds_to(thing.position) / (LOYALTY if thing.id == fetching else 1)
            if seconds < within:
                best, within = thing, seconds
        return best

    def known(self, *kinds: Kind) -> Iterable[Thing]:
        return self.knowledge.find(self.now.time, *kinds)

    def cd(self, within: float = math.inf) -> Thing | None:
        return self.nearest(self.known(Kind.GOAL), within)

    def continuing(self, goal: str) -> Intent | None:
        return self.intent if self.intent and self.intent.goal == goal else None


def survive(outlook: Outlook) -> Intent | None:
    """Get out of lava, and come up for air."""
    if outlook.now.me.medium is Medium.HARMFUL:
        why, unsafe = "burning", Spot.HARMFUL
    elif outlook.seconds_without_air > BREATH_SECONDS:
        why, unsafe = "out of breath", Spot.AIRLESS
    else:
        return None
    router = outlook.navigator.router
    seconds = np.where(router.spots & (unsafe | Spot.HARMFUL), np.inf, outlook.navigator.seconds_to_nodes())
    if not np.isfinite(seconds).any():
        return None
    return Intent("survive", why, router.position(int(seconds.argmin())))


def fight(outlook: Outlook) -> Intent | None:
    """Stand and fight, unless the CD is at hand or it is wiser to run for health."""
    enemy, me = outlook.enemy, outlook.now.me
    if enemy is None or me.medium is not Medium.AIR or outlook.cd(DASH_SECONDS):
        return None
    if me.health < WEAK and outlook.nearest(outlook.known(Kind.HEALTH), 3.0):
        return None
    return Intent("fight", f"{enemy.name} in view", enemy.position, enemy)


def heal(outlook: Outlook) -> Intent | None:
    """Fetch health: the less there is left, the further it is worth going."""
    health = outlook.now.me.health
    if health >= HEALTHY or outlook.cd(2 * DASH_SECONDS):
        return None
    item = outlook.nearest(outlook.known(Kind.HEALTH), within=((100 - health) / 15) ** 1.7 + 1)
    return _fetch("heal", f"health is {health}", item)


def equip(outlook: Outlook) -> Intent | None:
    """Pick up the weapons, ammunition and armour that are not far off."""
    me = outlook.now.me
    if outlook.cd(4 * DASH_SECONDS):
        return None
    new = (it for it in outlook.known(Kind.WEAPON) if it.slot is None or me.shots[it.slot] in (NOT_HELD, 0))
    item = outlook.nearest(new, 5.0)
    if item is None and me.armour < PLENTY_OF_ARMOUR:
        item = outlook.nearest(outlook.known(Kind.ARMOUR, Kind.POWERUP), 3.0)
    if item is None and any(0 <= shots < PLENTY_OF_SHOTS for shots in me.shots):
        item = outlook.nearest(outlook.known(Kind.AMMO), 1.5)
    return _fetch("equip", "it is near", item)


def open_the_way(outlook: Outlook) -> Intent | None:
    """Fetch a key. The navigator works buttons and locks itself, as sub-goals of any route."""
    if outlook.cd():
        return None
    lacking = (key for key in outlook.known(Kind.KEY) if key.name not in outlook.now.me.keys)
    return _fetch("open the way", "a door may need it", outlook.nearest(lacking))


def explore(outlook: Outlook) -> Intent | None:
    """Go and look at what has not been seen, until there is a way to the CD."""
    if outlook.cd():
        return None
    exploration, intent = outlook.exploration, outlook.continuing("explore")
    if intent and intent.node is not None and exploration.is_unseen(intent.node):
        return intent
    if (node := exploration.frontier()) is None:
        return None
    lack = "the way to the CD is barred" if any(outlook.known(Kind.GOAL)) else "no CD seen yet"
    why = f"{lack}; {exploration.share_seen:.0%} of the level seen"
    return Intent("explore", why, outlook.navigator.router.position(node), node=node)


def take_the_cd(outlook: Outlook) -> Intent | None:
    return _fetch("take the CD", "there is a way to it", outlook.cd())


def patrol(outlook: Outlook) -> Intent:
    """With everything seen, as in a deathmatch, keep moving."""
    return outlook.continuing("patrol") or Intent(
        "patrol", "all that can be reached has been seen", outlook.navigator.random_place(outlook.chance())
    )


GOALS: tuple[Callable[[Outlook], Intent | None], ...] = (
    survive,
    fight,
    heal,
    equip,
    open_the_way,
    explore,
    take_the_cd,
)


def choose(outlook: Outlook) -> Intent:
    return next((intent for goal in GOALS if (intent := goal(outlook))), None) or patrol(outlook)


def _fetch(goal: str, why: str, item: Thing | None) -> Intent | None:
    return Intent(goal, f"going for the {item.name}: {why}", item.position, item) if item else None
