"""Where items have been seen, and which is most worth the walk."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from dca_nodes.messages import ITEMS, NOT_HELD, Percept, Thing, Vector
from dca_nodes.navigation import Geometry
from dca_nodes.skills.items import item_worth, would_be_seen

RETURN_SECONDS = 25.0
"""How long a taken item is assumed to stay away."""
FORGET_SECONDS = 120.0
"""An item that stays away from its place for this long was only dropped there."""
TOUCHING = 18.0
MAX_PLACES = 512
LEAST_WORTH = 0.5
"""Of an item that is not needed: an opponent cannot have what is taken."""
ENOUGH_SHOTS = 3
MOST_STARTING_WEAPONS = 2


@dataclass
class Place:
    item: Thing
    seen_at: float
    back_at: float = -math.inf

    def is_empty(self, now: Percept, geometry: Geometry | None) -> bool:
        spot = self.item.position
        missing = self.seen_at < now.time and would_be_seen(spot, now.viewer, geometry)
        return missing or math.dist(now.viewer.position, spot) < TOUCHING


class Supplies:
    def __init__(self) -> None:
        self._places: dict[tuple[int, int, int], Place] = {}
        self._starting_weapons = MOST_STARTING_WEAPONS
        self.well_armed = False
        """The paper's "adequate ammo": more loaded weapons than a player starts with."""

    def observe(self, now: Percept) -> None:
        if held := sum(shots != NOT_HELD for shots in now.me.shots):
            self._starting_weapons = min(self._starting_weapons, held)
        self.well_armed = sum(shots >= ENOUGH_SHOTS for shots in now.me.shots) > self._starting_weapons
        for thing in now.things:
            if thing.kind in ITEMS and not any(thing.velocity):
                x, y, z = thing.position
                key = int(x // 32), int(y // 32), int(z // 64)
                if place := self._places.get(key):
                    place.item, place.seen_at = thing, now.time
                elif len(self._places) < MAX_PLACES:
                    self._places[key] = Place(thing, now.time)

    def give_up(self, place: Place, time: float) -> None:
        """The item was taken, is missing or cannot be had: leave its place alone for a while."""
        place.back_at = time + RETURN_SECONDS
        if time - place.seen_at > FORGET_SECONDS:
            self._places = {key: kept for key, kept in self._places.items() if kept is not place}

    def best(self, now: Percept, seconds_to: Callable[[Vector], float]) -> Place | None:
        def rate(place: Place) -> float:
            worth = max(item_worth(place.item, now.me), LEAST_WORTH)
            return worth * (1.5 if place.seen_at == now.time else 1) / (1 + seconds_to(place.item.position))

        due = (place for place in self._places.values() if place.back_at <= now.time)
        return max(filter(rate, due), key=rate, default=None)
