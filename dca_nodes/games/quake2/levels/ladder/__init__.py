"""The ladder: one hundred find-the-CD levels, from an empty room to a fortress."""

import re
from random import Random

from dca_nodes.errors import BadInput
from dca_nodes.games.ladder import DEFAULT_SEED

from ..description import Level
from ..entities import ITEMS, MONSTERS, kind_of
from .assembly import assemble
from .floorplan import RoomLink, RoomPlan, read_routes
from .passages import PASSAGES
from .recipes import RECIPES
from .rooms import ROOMS

LEVEL_COUNT = len(RECIPES)
_LARGEST_SEED = 2**32 - 1
_LAST_FIVE = range(96, LEVEL_COUNT + 1)
_IDEA_OF_KIND = {"monster": "monsters", "health": "health", "armour": "health", "weapon": "weapons"}


def ladder_level(number: int, seed: int = DEFAULT_SEED) -> Level:
    """Level `number`, from 1 to 100. The seed sets its layout; what is in it stays the same."""
    if not 1 <= number <= LEVEL_COUNT:
        raise BadInput(f"there is no level {number}; the ladder runs from 1 to {LEVEL_COUNT}")
    if not 0 <= seed <= _LARGEST_SEED:
        raise BadInput(f"{seed} cannot be a seed; give a whole number from 0 to {_LARGEST_SEED}")
    title, *routes = RECIPES[number - 1]
    plans, links = read_routes(tuple(routes))
    time_limit = 300 if number in _LAST_FIVE else _time_limit(plans)
    level = Level(f"ladder{number:03}_s{seed}", title, ideas=_ideas(plans, links), time_limit=time_limit)
    assemble(level, plans, links, Random(f"{number} {seed}"))
    return level


def numbered_title(name: str, title: str) -> str:
    """The title of the map of that name, with its number if it is one of the ladder's."""
    found = re.fullmatch(r"ladder(\d{3})_s\d+", name)
    return f"level {int(found[1])} ({title})" if found else title


def _ideas(plans: list[RoomPlan], links: list[RoomLink]) -> list[str]:
    ideas = [ROOMS[plan.kind].idea for plan in plans]
    ideas += [idea for link in links for idea in PASSAGES[link.kind].idea.split()]
    classnames = ITEMS | MONSTERS
    kinds = {kind_of(classnames.get(thing, "")) for plan in plans for thing in plan.things}
    ideas += [idea for kind, idea in _IDEA_OF_KIND.items() if kind in kinds]
    return sorted(set(ideas))


def _time_limit(plans: list[RoomPlan]) -> int:
    """A minute, and more for each room, square of a maze, lock and monster; in steps of ten seconds."""
    seconds = 50
    for plan in plans:
        seconds += 10 + {"maze5": 25, "maze7": 50}.get(plan.kind, 0)
        seconds += sum(
            5 if thing in MONSTERS else 10 * thing.endswith(("button", "_key")) for thing in plan.things
        )
    return min(seconds // 10 * 10, 240)
