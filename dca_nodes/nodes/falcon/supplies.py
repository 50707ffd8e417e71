"""Where items have been seen, and which is most worth the walk."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from dca_nodes.messages import ITEMS, NOT_HELD, Kind, Percept, Player, Thing, Vector

RETURN_SECONDS = 25.0
"""How long a taken item is assumed to stay away."""
FORGET_SECONDS = 120.0
"""An item that stays away from its place for this long was only dropped there."""
TOUCHING = 36.0
MAX_PLACES = 512
SHORTLIST = 6
ENOUGH_SHOTS = 3
MOST_STARTING_WEAPONS = 2


@dataclass
class Place:
    item: Thing
    seen_at: float
    back_at: float = -math.inf


def worth(item: Thing, me: Player) -> float:
    """How much the player wants an item. One weapon is as good as another here."""
    match item.kind:
        case Kind.WEAPON:
            shots = NOT_HELD if item.slot is None else me.shots[item.slot]
            return 1.0 if shots <= 0 else 0.1
        case Kind.HEALTH:
            return max(100 - me.health, 0) / 60
        case Kind.ARMOUR:
            return 0.6 if me.armour < 100 else 0.1
        case Kind.AMMO:
            return 0.15
        case _:
            return 0.5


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
        me = now.me

        def rate(place: Place, seconds: float) -> float:
            in_view = place.seen_at == now.time
            return worth(place.item, me) * (1.5 if in_view else 1) / (1 + seconds)

        due = [place for place in self._places.values() if place.back_at <= now.time]
        due.sort(key=lambda place: -rate(place, math.dist(me.position, place.item.position) / 300))
        rated = []
        for place in due[:SHORTLIST]:
            seconds = seconds_to(place.item.position)
            if seconds == math.inf:
                self.give_up(place, now.time)
            elif (value := rate(place, seconds)) > 0:
                rated.append((value, place))
        return max(rated, key=lambda pair: pair[0])[1] if rated else None
