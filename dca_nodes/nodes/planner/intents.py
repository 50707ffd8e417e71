"""How each kind of intent is carried out. Each function gives the task for now, or how the intent ends."""

import math
from collections.abc import Callable
from typing import get_args

from dca_nodes.messages import ITEMS, Intent, IntentKind, Killed, Kind, Medium, Thing, Vector
from dca_nodes.nodes.planner import flags, goals
from dca_nodes.nodes.planner.goals import Context, Ending, Task
from dca_nodes.skills.dodging import refuge
from dca_nodes.skills.randomness import seeded_random
from dca_nodes.skills.roles import Role

ARRIVED = 64.0
HOLDING = 128.0
"""How far from a place that it holds the player may dodge."""
SAFE_DISTANCE = 600.0
LONGEST_WAIT = 1.0
"""For an item that has yet to return."""
NEAR_THE_PLACE = 128.0
LEAST_RATE = 0.08
"""Of an item's worth to the seconds that it takes. A scrap of armour across the map is no find."""


ARRIVAL = Ending("met", "arrived")
NO_WAY = Ending("failed", "there is no way there")


def go(intent: Intent, context: Context) -> Task | Ending:
    assert intent.place
    if math.dist(context.now.me.position, intent.place) < ARRIVED:
        return ARRIVAL
    return Task("go", "on the way", intent.place)


def fetch(intent: Intent, context: Context) -> Task | Ending:
    """Of the items that fit, the one most worth its walk. Picking one up meets the intent."""
    now, fetching = context.now, context.task.thing.position if context.task and context.task.thing else None
    known = [(it, 0.0) for it in context.known(*ITEMS)]
    expected = (it for it in context.expectations.items(now.time) if not context.ignores(it[0]))
    best, best_rate = None, LEAST_RATE if intent.item is Kind.ARMOUR and not intent.place else 0.0
    for item, wait in (*known, *expected):
        if is_fetched(intent, item) and (
            worth := 1.0 if intent.thing or intent.place else context.worth(item)
        ):
            seconds = context.navigator.seconds_to(item.position)
            rate = worth / (1 + seconds) * (goals.HYSTERESIS if item.position == fetching else 1)
            if rate > best_rate and wait < seconds + LONGEST_WAIT:
                best, best_rate = item, rate
    if best:
        return Task("fetch", f"going for the {best.name}", best.position, best)
    if intent.place and math.dist(now.me.position, intent.place) > ARRIVED:
        return Task("go", "to look for the item", intent.place)
    return Ending("failed", "no such item is known, needed and within reach")


def is_fetched(intent: Intent, item: Thing) -> bool:
    """Whether picking this item up meets the intent."""
    is_near = intent.place is None or math.dist(item.position, intent.place) < NEAR_THE_PLACE
    fits = is_near and intent.item in (None, item.kind) if intent.thing is None else item.id == intent.thing
    return intent.kind == "fetch" and fits


def is_won(intent: Intent, kill: Killed) -> bool:
    return intent.kind == "fight" and (kill.victim is None or intent.thing in (None, kill.victim))


def fight(intent: Intent, context: Context) -> Task | Ending:
    """Circle the enemy, or else look for it. A kill meets the intent."""
    enemy, now = context.enemy, context.now
    if enemy and intent.thing in (None, enemy.id):
        goal = "fight" if now.me.medium is Medium.AIR else "hunt"
        return Task(
            goal, f"{enemy.label or enemy.name} in view", enemy.position, enemy, distance=intent.distance
        )
    if task := goals.follow_sign(context, _whereabouts(intent, context)):
        return task
    if intent.place and math.dist(now.me.position, intent.place) > ARRIVED:
        return Task("go", "to look for the enemy", intent.place)
    if intent.thing is not None or intent.place or not context.knowledge.has_met_a_player:
        return Ending("failed", "the enemy is not to be found")
    seconds_to = context.navigator.seconds_to
    if not context.continuing("patrol") and context.expectations.encounters:
        places, counts = zip(
            *((it.position, it.count) for it in context.expectations.encounters), strict=True
        )
        for place in seeded_random(context.seed, now.time).choices(places, counts, k=8):
            if goals.PATROL_SECONDS < seconds_to(place) < math.inf:
                return Task("patrol", "enemies were met there before", place)
    return goals.patrol(context)._replace(why="looking for an enemy")


def keep_away(intent: Intent, context: Context) -> Task | Ending:
    here = context.now.me.position
    threat = intent.place or _whereabouts(intent, context)
    task = context.continuing("keep away")
    if threat is None:
        return task or Ending("met", "no enemy is seen or heard")
    distance, wanted = math.dist(here, threat), SAFE_DISTANCE if intent.distance is None else intent.distance
    if distance > wanted and (intent.place or not context.enemy):
        return context.continuing("hold") or Task("hold", "far enough", here)
    if task and math.dist(task.destination, threat) > distance:
        return task
    place = refuge(context.navigator, here, threat, seeded_random(context.seed, context.now.time))
    return Task("keep away", "making for cover", place)


def hold(intent: Intent, context: Context) -> Task | Ending:
    assert intent.place
    enemy = context.enemy if math.dist(context.now.me.position, intent.place) < HOLDING else None
    return Task("hold", "keeping watch", intent.place, enemy, distance=intent.distance)


def explore(intent: Intent, context: Context) -> Task | Ending:
    return goals.look_further(context) or Ending("met", "all that can be reached has been seen")


CARRY_OUT: dict[IntentKind, Callable[[Intent, Context], Task | Ending]] = {
    "go": go,
    "fetch": fetch,
    "fight": fight,
    "keep away": keep_away,
    "hold": hold,
    "explore": explore,
    **dict.fromkeys(get_args(Role), flags.carry_out),
}


def _whereabouts(intent: Intent, context: Context) -> Vector | None:
    """Where the intent's enemy was last seen or heard."""
    if intent.thing is None:
        return context.enemy.position if context.enemy else context.sign
    things = (*context.now.things, *(sighting.thing for sighting in context.remembered))
    return next((thing.position for thing in things if thing.id == intent.thing), None)
