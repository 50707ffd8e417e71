"""What the planner has found out about one level, all of it by seeing, feeling or recalling."""

import math
from collections.abc import Iterator

import msgspec

from dca_nodes.angles import pitch_to, wrap, yaw_to
from dca_nodes.messages import ITEMS, Injury, Kind, Percept, Picked, Player, Recollection, Thing, Vector
from dca_nodes.navigation import Geometry

# Narrower than a screen, so that whatever lies inside would surely have been seen.
HALF_VIEW_ACROSS = 42.0
HALF_VIEW_UP = 28.0
SAME_PLACE = 64.0
CHECKING_DISTANCE = 600.0
MAX_INJURIES = 64


class Knowledge(msgspec.Struct):
    level: str
    episode: int
    items: dict[int, Thing] = {}
    """Those believed to be there still, by id."""
    injuries: list[Injury] = []
    ignored_until: dict[int, float] = {}
    """By id, the items that could not be got and the enemies that could not be hit."""
    explored: bytes = b""
    """The state of the exploration, as it was when last saved."""
    recalled: bool = False

    def see(self, now: Percept, geometry: Geometry | None) -> None:
        in_view = {thing.id: thing for thing in now.things if thing.kind in ITEMS}
        for thing in in_view.values():
            if thing.id not in self.items:
                self._replace_recalled(thing)
        viewer = now.viewer
        for item in list(self.items.values()):
            if item.id not in in_view and _would_be_seen(item.position, viewer, geometry):
                del self.items[item.id]
        self.items.update(in_view)

    def picked(self, event: Picked) -> None:
        near = [it for it in self.items.values() if math.dist(it.position, event.position) < SAME_PLACE]
        same = [item for item in near if item.kind is event.kind]
        if same:
            del self.items[min(same, key=lambda item: math.dist(item.position, event.position)).id]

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

    def ignore(self, thing: int, until: float) -> None:
        self.ignored_until[thing] = until

    def ignores(self, thing: int, time: float) -> bool:
        return time < self.ignored_until.get(thing, 0.0)

    def find(self, time: float, *kinds: Kind) -> Iterator[Thing]:
        return (it for it in self.items.values() if it.kind in kinds and not self.ignores(it.id, time))

    def _replace_recalled(self, seen: Thing) -> None:
        for item in list(self.items.values()):
            if (
                item.id < 0
                and item.name == seen.name
                and math.dist(item.position, seen.position) < SAME_PLACE
            ):
                del self.items[item.id]


def _would_be_seen(point: Vector, me: Player, geometry: Geometry | None) -> bool:
    eye = me.eye
    return (
        geometry is not None
        and math.dist(eye, point) < CHECKING_DISTANCE
        and abs(wrap(yaw_to(eye, point) - me.yaw)) < HALF_VIEW_ACROSS
        and abs(pitch_to(eye, point) - me.pitch) < HALF_VIEW_UP
        and geometry.clear(eye, point)
    )
