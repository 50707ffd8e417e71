"""Picks out of a level's percepts and events what is worth keeping for good."""

import math

from dca_nodes.messages import Encounter, Injury, Recollection, Vector
from dca_nodes.messages.sensed import ITEMS, Died, Happening, Hurt, Kind, Percept, Thing
from dca_nodes.nodes.memory.long_term import cell_of

KEPT = ITEMS | {Kind.MONSTER}
DROPS_LAST = 35.0
"""Seconds within which the weapon that a dead player drops has vanished."""
PARTED_SECONDS = 3.0
"""A player who has been out of view for this long is met anew."""


class Journal:
    """What one episode has shown that is not in long-term memory yet."""

    def __init__(self, level: str, episode: int) -> None:
        self.level, self.episode = level, episode
        self._cells: set[int] = set()
        self._met: set[tuple[int, str]] = set()
        self._rivals_seen_at: dict[int, float] = {}
        self._encounters: list[Encounter] = []
        self._lying_since: dict[int, tuple[Vector, float]] = {}
        self._explored: list[Vector] = []
        self._things: list[Thing] = []
        self._injuries: list[Injury] = []

    def see(self, now: Percept) -> None:
        me = now.me
        if me.alive and (cell := cell_of(me.position)) not in self._cells:
            self._cells.add(cell)
            self._explored.append(me.position)
        for thing in now.things:
            if thing.kind is Kind.PLAYER:
                if now.time > self._rivals_seen_at.get(thing.id, -math.inf) + PARTED_SECONDS:
                    self._encounters.append(Encounter(thing.position))
                self._rivals_seen_at[thing.id] = now.time
        for thing in now.things:
            key = thing.id, thing.name
            if thing.kind in KEPT and key not in self._met and not self._may_be_dropped(thing, now.time):
                self._met.add(key)
                self._things.append(thing)

    def note(self, event: Happening) -> None:
        if isinstance(event, Hurt | Died):
            self._injuries.append(Injury.of(event))

    def take_entries(self) -> Recollection | None:
        if not (self._explored or self._things or self._injuries or self._encounters):
            return None
        entries = Recollection(
            self.level,
            tuple(self._explored),
            tuple(self._things),
            tuple(self._injuries),
            tuple(self._encounters),
        )
        self._explored, self._things, self._injuries, self._encounters = [], [], [], []
        return entries

    def _may_be_dropped(self, thing: Thing, time: float) -> bool:
        """Kept, such weapons would come to fill every cell of an arena, and none would be there."""
        if thing.kind is not Kind.WEAPON or not self._rivals_seen_at:
            return False
        place, since = self._lying_since.get(thing.id, (None, time))
        if place != thing.position:
            self._lying_since[thing.id] = thing.position, time
            return True
        return time - since < DROPS_LAST
