"""The planner's goals, highest priority first. Each says where to go and why, or returns None."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dca_nodes.messages import Intent, Kind, Medium, Percept, Sighting, Thing, Vector
from dca_nodes.messages.graph import Spot
from dca_nodes.navigation import Navigator
from dca_nodes.nodes.planner.agenda import Outcome
from dca_nodes.nodes.planner.expectations import Expectations
from dca_nodes.nodes.planner.exploration import Exploration
from dca_nodes.nodes.planner.knowledge import Knowledge
from dca_nodes.skills import item_worth
from dca_nodes.skills.randomness import seeded_random
from dca_nodes.skills.roles import Flags

BREATH_SECONDS = 8.0
WEAK = 35
DASH_SECONDS = 1.2
"""A CD this near is taken, whatever else is going on."""
SAME_SIGN = 192.0
PATROL_SECONDS = 2.0
"""A patrol makes for a place that is at least this far off."""
HYSTERESIS = 2.0
"""What is already being fetched counts as this many times nearer, so that the planner does not dither."""
USUAL_GAIN, SECONDS_PER_POINT, MOST_ARMOUR = 25, 0.1, 150


class Task(NamedTuple):
    goal: str
    why: str
    destination: Vector
    thing: Thing | None = None
    """What is to be fetched or fought there."""
    node: int | None = None
    """What is to be looked at there."""
    distance: float | None = None
    """From how far to fight; by default, as suits the weapon."""
    intent: Intent | None = None


class Ending(NamedTuple):
    outcome: Outcome
    why: str


@dataclass
class Context:
    """All that a goal may consult."""

    now: Percept
    knowledge: Knowledge
    navigator: Navigator
    exploration: Exploration
    enemy: Thing | None
    seconds_without_air: float
    task: Task | None
    """What the planner has been doing."""
    seed: int
    sign: Vector | None
    """Where an enemy has just been seen or heard."""
    remembered: tuple[Sighting, ...]
    expectations: Expectations
    weapon_gain: Callable[[str], float]
    flags: Flags | None = None

    def nearest(self, things: Iterable[Thing], within: float = math.inf) -> Thing | None:
        """The one that is quickest to get, if any can be got within so many seconds."""
        fetching = self.task.thing.id if self.task and self.task.thing else None
        best = None
        for thing in things:
            seconds = self.navigator.seconds_to(thing.position) / (HYSTERESIS if thing.id == fetching else 1)
            if seconds < within:
                best, within = thing, seconds
        return best

    def worthwhile(self, *kinds: Kind) -> Thing | None:
        """The nearest known item of those that are needed, if it is worth its walk."""
        worth = {it: seconds for it in self.known(*kinds) if (seconds := item_worth(it, self.now.me))}
        return self.nearest(worth, within=max(worth.values(), default=0.0))

    def worth(self, item: Thing) -> float:
        """As `item_worth`, but by what this very weapon, armour or health would add."""
        me, gain = self.now.me, self.expectations.gains.get(item.name, USUAL_GAIN)
        worth = item_worth(item, me)
        match item.kind:
            case Kind.WEAPON:
                return worth * self.weapon_gain(item.name)
            case Kind.ARMOUR:
                return gain * SECONDS_PER_POINT * (me.armour < MOST_ARMOUR)
            case Kind.HEALTH if gain > 2 * USUAL_GAIN:
                return max(worth, gain * SECONDS_PER_POINT)
        return worth

    def known(self, *kinds: Kind) -> Iterable[Thing]:
        return (it for it in self.knowledge.find(self.now.time, *kinds) if not self.ignores(it))

    def ignores(self, thing: Thing) -> bool:
        is_out_of_reach = thing.kind is not Kind.GOAL and not self.navigator.can_touch(thing.position)
        return is_out_of_reach or self.knowledge.ignores(thing.id, self.now.time)

    def cd(self, within: float = math.inf) -> Thing | None:
        return self.nearest(self.known(Kind.GOAL), within)

    def continuing(self, goal: str) -> Task | None:
        return self.task if self.task and self.task.goal == goal else None


def survive(context: Context) -> Task | None:
    """Come up for air. The navigator gets out of lava by itself, whatever the goal."""
    if context.seconds_without_air <= BREATH_SECONDS:
        return None
    router, unsafe = context.navigator.router, Spot.AIRLESS | Spot.HARMFUL
    seconds = np.where(router.spots & unsafe, np.inf, context.navigator.seconds_to_nodes())
    if not np.isfinite(seconds).any():
        return None
    return Task("survive", "out of breath", router.position(int(seconds.argmin())))


def fight(context: Context) -> Task | None:
    """Stand and fight, unless the CD is at hand or it is wiser to run for health."""
    enemy, me = context.enemy, context.now.me
    if enemy is None or me.medium is not Medium.AIR or context.cd(DASH_SECONDS):
        return None
    if me.health < WEAK and context.nearest(context.known(Kind.HEALTH), 3.0):
        return None
    return Task("fight", f"{enemy.label or enemy.name} in view", enemy.position, enemy)


def heal(context: Context) -> Task | None:
    """Fetch health: the less there is left, the further it is worth going."""
    if context.cd(2 * DASH_SECONDS):
        return None
    return _fetch("heal", f"health is {context.now.me.health}", context.worthwhile(Kind.HEALTH))


def equip(context: Context) -> Task | None:
    """Pick up the weapons, ammunition and armour that are not far off."""
    if context.cd(4 * DASH_SECONDS):
        return None
    find = context.worthwhile
    item = find(Kind.WEAPON) or find(Kind.ARMOUR, Kind.POWERUP) or find(Kind.AMMO)
    return _fetch("equip", "it is near", item)


def open_the_way(context: Context) -> Task | None:
    """Fetch a key. The navigator works buttons and locks itself, as sub-goals of any route."""
    if context.cd():
        return None
    lacking = (key for key in context.known(Kind.KEY) if key.name not in context.now.me.keys)
    return _fetch("open the way", "a door may need it", context.nearest(lacking))


def hunt(context: Context) -> Task | None:
    """In a deathmatch, go to where another player was last seen or heard."""
    if not context.knowledge.has_met_a_player or context.cd():
        return None
    return follow_sign(context, context.sign)


def follow_sign(context: Context, sign: Vector | None) -> Task | None:
    task = context.continuing("hunt")
    if sign is None or (task and math.dist(sign, task.destination) < SAME_SIGN):
        return task
    is_new = (
        math.dist(sign, context.now.me.position) > SAME_SIGN and context.navigator.seconds_to(sign) < math.inf
    )
    return Task("hunt", "a player was there just now", sign) if is_new else task


def explore(context: Context) -> Task | None:
    """Go and look at what has not been seen, until there is a way to the CD."""
    return None if context.cd() else look_further(context)


def look_further(context: Context) -> Task | None:
    exploration, task = context.exploration, context.continuing("explore")
    if task and task.node is not None and exploration.is_unseen(task.node):
        return task
    if (node := exploration.frontier(is_thorough=not context.knowledge.has_met_a_player)) is None:
        return None
    lack = "the way to the CD is barred" if any(context.known(Kind.GOAL)) else "no CD seen yet"
    why = f"{exploration.share_seen:.0%} of the level seen"
    why = why if context.knowledge.has_met_a_player else f"{lack}; {why}"
    return Task("explore", why, context.navigator.router.position(node), node=node)


def take_the_cd(context: Context) -> Task | None:
    return _fetch("take the CD", "there is a way to it", context.cd())


def patrol(context: Context) -> Task:
    """With everything seen, as in a deathmatch, keep moving from weapon to weapon."""
    if task := context.continuing("patrol"):
        return task
    navigator, rng = context.navigator, seeded_random(context.seed, context.now.time)
    places = context.knowledge.weapon_places if context.knowledge.has_met_a_player else []
    rounds = [it for it in places if PATROL_SECONDS < navigator.seconds_to(it) < math.inf]
    place = rng.choice(rounds) if rounds else navigator.random_place(rng)
    return Task("patrol", "all that can be reached has been seen", place)


GOALS = (fight, heal, equip, open_the_way, hunt, explore, take_the_cd)
"""Below `survive`, and below any intent."""


def choose(context: Context) -> Task:
    return next((task for goal in GOALS if (task := goal(context))), None) or patrol(context)


def _fetch(goal: str, why: str, item: Thing | None) -> Task | None:
    return Task(goal, f"going for the {item.name}: {why}", item.position, item) if item else None
