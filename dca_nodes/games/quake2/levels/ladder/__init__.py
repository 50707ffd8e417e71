"""The ladder: one hundred find-the-CD levels, from an empty room to a fortress."""

from random import Random

from dca_nodes.errors import BadInput
from dca_nodes.games.ladder import DEFAULT_SEED

from ..description import Level
from ..entities import ITEMS, MONSTERS
from .assembly import assemble
from .floorplan import Link, Site, read_routes
from .passages import PASSAGES
from .recipes import RECIPES
from .rooms import ROOMS

LEVEL_COUNT = len(RECIPES)
_LARGEST_SEED = 2**32 - 1
_FINALE = range(96, LEVEL_COUNT + 1)
_ITEM_IDEAS = {"health": "health", "armour": "health", "weapon": "weapons"}


def ladder_level(number: int, seed: int = DEFAULT_SEED) -> Level:
    """Level `number`, from 1 to 100. The seed sets its layout; what is in it stays the same."""
    if not 1 <= number <= LEVEL_COUNT:
        raise BadInput(f"there is no level {number}; the ladder runs from 1 to {LEVEL_COUNT}")
    if not 0 <= seed <= _LARGEST_SEED:
        raise BadInput(f"{seed} cannot be a seed; give a whole number from 0 to {_LARGEST_SEED}")
    title, *routes = RECIPES[number - 1]
    sites, links = read_routes(tuple(routes))
    time_limit = 300 if number in _FINALE else _time_limit(sites)
    level = Level(f"ladder{number:03}_s{seed}", title, ideas=_ideas(sites, links), time_limit=time_limit)
    assemble(level, sites, links, Random(f"{number} {seed}"))
    return level


def _ideas(sites: list[Site], links: list[Link]) -> list[str]:
    ideas = [ROOMS[site.kind].idea for site in sites]
    ideas += [idea for link in links for idea in PASSAGES[link.kind].idea.split()]
    for thing in (thing for site in sites for thing in site.things):
        if thing in MONSTERS:
            ideas.append("monsters")
        elif thing in ITEMS and ITEMS[thing][0] in _ITEM_IDEAS:
            ideas.append(_ITEM_IDEAS[ITEMS[thing][0]])
    return sorted(set(ideas))


def _time_limit(sites: list[Site]) -> int:
    """A minute, and more for each room, square of a maze, lock and monster; in steps of ten seconds."""
    seconds = 50
    for site in sites:
        seconds += 10 + {"maze5": 25, "maze7": 50}.get(site.kind, 0)
        seconds += sum(
            5 if thing in MONSTERS else 10 * thing.endswith(("button", "_key")) for thing in site.things
        )
    return min(seconds // 10 * 10, 240)
