"""How the four intents of capture the flag are carried out."""

import math
from collections.abc import Callable, Iterable

from dca_nodes.messages import ITEMS, Flag, Flagged, Intent, Kind, Medium, Thing, Vector
from dca_nodes.nodes.planner import goals
from dca_nodes.nodes.planner.goals import Context, Ending, Task
from dca_nodes.skills.randomness import seeded_random
from dca_nodes.skills.roles import Flags, Role

GRAB_SECONDS = 3.0
"""A loose flag this near is taken, whatever the role."""
GUARDED = 700.0
"""How far from a base its guard goes."""
ESCORTING = 250.0
CHASING = 350.0
"""An enemy with our flag is run after until it is this near, and only then circled."""
FIGHTING = 900.0
DETOUR_SHARE = 0.35
"""On the way to a flag, an item is worth this share of its usual walk."""
CARRYING_SHARE = 0.12
_NO_FLAGS = Ending("failed", "the game has no flags")


def attack(context: Context, flags: Flags) -> Task | Ending:
    """Take their flag and bring it home. A capture meets the intent."""
    theirs = flags.theirs
    if flags.is_carrying:
        if flags.ours.state != "home":  # Nothing can be scored until ours is back.
            return _guard(context, flags.ours.base, "waiting for our flag")
        return _on_the_way(
            context, Task("score", "bringing their flag home", flags.ours.base), CARRYING_SHARE
        )
    if theirs.state == "carried":
        return Ending("met", "a team-mate has their flag")
    task = Task("attack", "going for their flag", theirs.position or theirs.base)
    if context.navigator.seconds_to(task.destination) < GRAB_SECONDS / 2:
        return task
    return _fight(context) or _on_the_way(context, task, DETOUR_SHARE)


def defend(context: Context, flags: Flags) -> Task | Ending:
    if flags.ours.state != "home":
        return Ending("failed", "our flag has been taken")
    return _guard(context, flags.ours.base, "guarding our flag")


def escort(context: Context, flags: Flags) -> Task | Ending:
    """Keep near the team-mate who has their flag. With no word of where it is, make for our base."""
    theirs = flags.theirs
    if theirs.state != "carried":
        return Ending("failed", "no team-mate has their flag")
    place = theirs.position or flags.ours.base
    if math.dist(context.now.me.position, place) < ESCORTING:
        return _guard(context, place, "beside our carrier")
    return _fight(context) or _on_the_way(context, Task("escort", "joining our carrier", place), DETOUR_SHARE)


def recover(context: Context, flags: Flags) -> Task | Ending:
    """Find our flag. Its carrier is making for their base, so that is where to look if nothing is known."""
    ours, enemy = flags.ours, context.enemy
    if ours.state == "home":
        return Ending("met", "our flag is home")
    if enemy and enemy.id == ours.carrier and math.dist(context.now.me.position, enemy.position) > CHASING:
        return Task("return", "chasing their carrier", enemy.position)
    if fight := _fight(context):
        return fight
    if ours.position and math.dist(context.now.me.position, ours.position) > _reach(ours):
        return _on_the_way(context, Task("return", "going after our flag", ours.position), CARRYING_SHARE)
    return _guard(context, flags.theirs.base, "looking for our flag")


_PLAY: dict[Role, Callable[[Context, Flags], Task | Ending]] = {
    "attack": attack,
    "defend": defend,
    "escort": escort,
    "return": recover,
}


def play(role: Role, context: Context) -> Task | Ending:
    """Whatever the role, a carrier makes for home, and a flag that lies near is picked up."""
    if (flags := context.flags) is None:
        return _NO_FLAGS
    for flag in flags.ours, flags.theirs:
        is_loose = flag.state == "dropped" or (flag is flags.theirs and flag.state == "home")
        seconds = GRAB_SECONDS if flag.state == "dropped" else GRAB_SECONDS / 3
        if is_loose and flag.position and context.navigator.seconds_to(flag.position) < seconds:
            return Task("take the flag", f"the {flag.team} flag lies near", flag.position)
    return (attack if flags.is_carrying else _PLAY[role])(context, flags)


def carry_out(intent: Intent, context: Context) -> Task | Ending:
    return play(next(role for role in _PLAY if role == intent.kind), context)


def is_scored(intent: Intent, event: Flagged, team: str) -> bool:
    return intent.kind in ("attack", "escort") and event.what == "captured" and event.team != team


def _reach(flag: Flag) -> float:
    return 0.0 if flag.state == "dropped" else goals.SAME_SIGN


def _fight(context: Context) -> Task | None:
    enemy, me = context.enemy, context.now.me
    if enemy is None or me.medium is not Medium.AIR or math.dist(me.position, enemy.position) > FIGHTING:
        return None
    return goals.fight(context)


def _on_the_way(context: Context, task: Task, share: float) -> Task:
    return _fetch(context, context.known(*ITEMS), share) or task


def _fetch(context: Context, items: Iterable[Thing], share: float) -> Task | None:
    fetching = context.task.thing if context.task else None
    best, best_gain = None, 0.0
    for item in items:
        if item.kind is not Kind.GOAL and (worth := share * context.worth(item)):
            seconds = context.navigator.seconds_to(item.position)
            if fetching and fetching.position == item.position:
                seconds /= goals.HYSTERESIS
            if worth - seconds > best_gain:
                best, best_gain = item, worth - seconds
    return Task("fetch", f"going for the {best.name}: it is near", best.position, best) if best else None


def _guard(context: Context, post: Vector, why: str) -> Task:
    """Fight whoever comes, pick up what lies about, and otherwise keep moving round the post."""
    if math.dist(context.now.me.position, post) > 1.5 * GUARDED:
        is_carrying = context.flags and context.flags.is_carrying
        return (not is_carrying and _fight(context)) or _on_the_way(
            context, Task("go", why, post), CARRYING_SHARE
        )
    near = (it for it in context.known(*ITEMS) if math.dist(it.position, post) < GUARDED)
    if task := goals.fight(context) or _fetch(context, near, 1.0):
        return task
    if (task := context.continuing("guard")) and math.dist(task.destination, post) < GUARDED:
        return task
    rng = seeded_random(context.seed, context.now.time)
    return Task("guard", why, context.navigator.place_near(post, GUARDED / 2, rng))
