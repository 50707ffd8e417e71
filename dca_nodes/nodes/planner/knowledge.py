"""What the planner has found out about one level, all of it by seeing, feeling or recalling."""

import math
from collections.abc import Iterator

import msgspec

from dca_nodes.messages import ITEMS, Injury, Kind, Percept, Picked, Recollection, Thing, Vector
from dca_nodes.navigation import Geometry
from dca_nodes.skills.items import would_be_seen

SAME_PLACE = 64.0
IGNORING_SECONDS = 20.0
MAX_INJURIES = 64
MAX_WEAPON_PLACES = 16


class Knowledge(msgspec.Struct):
    level: str
    episode: int
    items: dict[int, Thing] = {}
    """Those believed to be there still, by id. Recalled ones have negative ids until they are seen."""
    injuries: list[Injury] = []
    ignored_until: dict[int, float] = {}
    """By id, the items that could not be got and the enemies that could not be hit."""
    explored: bytes = b""
    """The state of the exploration, as it was when last saved."""
    recalled: bool = False
    has_met_a_player: bool = False
    weapon_places: list[Vector] = []
    """Where weapons have lain. In a deathmatch they come back, and other players come for them."""

    def see(self, now: Percept, geometry: Geometry | None) -> None:
        in_view = {thing.id: thing for thing in now.things if thing.kind in ITEMS}
        viewer, new = now.viewer, [it for it in in_view.values() if it.id not in self.items]
        for item in list(self.items.values()):
            replaced = item.id < 0 and any(it.name == item.name and _near(it, item.position) for it in new)
            if replaced or (item.id not in in_view and would_be_seen(item.position, viewer, geometry)):
                del self.items[item.id]
        self.items.update(in_view)
        for item in new:
            if item.kind is Kind.WEAPON and not any(_near(item, place) for place in self.weapon_places):
                self.weapon_places = [*self.weapon_places, item.position][:MAX_WEAPON_PLACES]
        self.has_met_a_player |= bool(now.flags) or any(it.kind is Kind.PLAYER for it in now.enemies)

    def picked(self, event: Picked) -> Thing | None:
        if same := [it for it in self.items.values() if it.kind is event.kind and _near(it, event.position)]:
            return self.items.pop(min(same, key=lambda item: math.dist(item.position, event.position)).id)
        return None

    def injured(self, injury: Injury) -> None:
        self.injuries = [*self.injuries, injury][-MAX_INJURIES:]

    def recall(self, memory: Recollection) -> None:
        for thing in memory.things:
            known = (math.dist(it.position, thing.position) < SAME_PLACE / 2 for it in self.items.values())
            if thing.kind in ITEMS and not any(known):
                self.items[thing.id] = thing
        worst = sorted(memory.injuries, key=lambda injury: (injury.deaths, injury.amount))
        self.injuries = worst[-MAX_INJURIES:]
        self.recalled = True

    def ignore(self, thing: int, time: float) -> None:
        self.ignored_until[thing] = time + IGNORING_SECONDS

    def ignores(self, thing: int, time: float) -> bool:
        return time < self.ignored_until.get(thing, 0.0)

    def find(self, time: float, *kinds: Kind) -> Iterator[Thing]:
        return (it for it in self.items.values() if it.kind in kinds and not self.ignores(it.id, time))


def _near(item: Thing, position: Vector) -> bool:
    return math.dist(item.position, position) < SAME_PLACE
