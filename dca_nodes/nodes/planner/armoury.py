"""Choosing a weapon: by what it looks like at first, and then by how well it has been hitting."""

import math
from typing import NamedTuple

import msgspec

from dca_nodes.messages import WEAPON_SLOTS, Fired, Hit, Player

STICKINESS = 1.3
"""A change of weapon costs a second, so another must be this much better than the one in hand."""
TRUST_IN_LOOKS = 12
"""The number of shots after which experience counts as much as first impressions."""
INSTANT = 1e6
_REMEMBERED_SHOTS = 32


class Pattern(NamedTuple):
    """What any player expects of a kind of weapon."""

    worth: float
    nearest: float = 0.0
    """Closer than this, its blast hurts the one who fires it."""
    furthest: float = math.inf
    """Beyond this, its worth falls off."""
    shot_speed: float = INSTANT


SIDEARM = Pattern(1.0, furthest=600, shot_speed=1000)
UNFAMILIAR = Pattern(2.0, furthest=600)
# The first word that a weapon's name contains decides.
PATTERNS = {
    "super shotgun": Pattern(6.0, furthest=250),
    "shotgun": Pattern(2.5, furthest=400),
    "flak": Pattern(6.0, furthest=300, shot_speed=1100),
    "machinegun": Pattern(4.0, furthest=600),
    "chaingun": Pattern(6.0, furthest=600),
    "minigun": Pattern(6.0, furthest=600),
    "hyperblaster": Pattern(6.0, furthest=600, shot_speed=1000),
    "rail": Pattern(5.0),
    "sniper": Pattern(5.0),
    "lightning": Pattern(5.0),
    "rocket": Pattern(5.0, nearest=220, furthest=700, shot_speed=650),
    "grenade": Pattern(0.8, nearest=220, furthest=350, shot_speed=600),
    "bfg": Pattern(4.0, nearest=300, shot_speed=400),
}


class Record(msgspec.Struct):
    """What is known of the weapon in one slot."""

    name: str = ""
    shots: int = 0
    hits: int = 0
    shot_speed: float | None = None
    """As measured from the delay between a shot and its hit."""

    @property
    def pattern(self) -> Pattern:
        if not self.name:
            return SIDEARM
        return next((pattern for word, pattern in PATTERNS.items() if word in self.name), UNFAMILIAR)

    def worth(self, distance: float) -> float:
        pattern = self.pattern
        if distance < pattern.nearest:
            return 0.0
        accuracy = (self.hits + TRUST_IN_LOOKS / 2) / (self.shots + TRUST_IN_LOOKS)
        return pattern.worth * accuracy * min(1.0, pattern.furthest / max(distance, 1.0)) ** 2


class Armoury(msgspec.Struct):
    records: list[Record] = msgspec.field(default_factory=lambda: [Record() for _ in range(WEAPON_SLOTS)])
    distances: list[tuple[float, float]] = []
    """For each recent shot, its time and the distance to its target."""

    def saw(self, slot: int, name: str) -> None:
        if self.records[slot].name != name:
            self.records[slot] = Record(name)

    def fired(self, shot: Fired, distance: float) -> None:
        self.records[shot.slot].shots += 1
        self.distances = [*self.distances, (shot.time, distance)][-_REMEMBERED_SHOTS:]

    def hit(self, hit: Hit) -> None:
        record = self.records[hit.slot]
        record.hits = min(record.hits + 1, record.shots)
        distance, flight = dict(self.distances).get(hit.fired_at, 0.0), hit.time - hit.fired_at
        if flight > 0.25 and distance:  # Frames are too coarse to time a shorter flight.
            record.shot_speed = (self.shot_speed(hit.slot, distance / flight) + distance / flight) / 2

    def shot_speed(self, slot: int | None, otherwise: float | None = None) -> float:
        record = Record() if slot is None else self.records[slot]
        return record.shot_speed or otherwise or record.pattern.shot_speed

    def best(self, me: Player, distance: float) -> int | None:
        """The loaded weapon to use at a distance."""

        def appeal(slot: int) -> float:
            return self.records[slot].worth(distance) * (STICKINESS if slot == me.weapon else 1.0)

        return max((slot for slot, shots in enumerate(me.shots) if shots > 0), key=appeal, default=None)

    def pattern(self, slot: int | None) -> Pattern:
        return SIDEARM if slot is None else self.records[slot].pattern
