"""Where each flag was last known to be."""

import math
from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from dca_nodes.messages import Flag, Flagged, KnownFlag, Percept

AT_HAND = 64.0
"""A player this near a flag's place, with no sight of it, knows that it is not there."""


class Flags(msgspec.Struct):
    known: dict[str, KnownFlag] = {}
    """By team."""

    def note(self, event: Flagged) -> None:
        """A flag can go home and be taken again between two percepts."""
        if event.what in ("returned", "captured") and (known := self.known.get(event.team)):
            team, base = event.team, known.flag.base
            self.known[team] = KnownFlag(Flag(team, base, "home", base), event.time)

    def update(self, now: Percept, told: Iterable[KnownFlag]) -> tuple[KnownFlag, ...]:
        reports = [*self.known.values(), *told]
        self.known = {flag.team: _freshest(placed(flag, now), now, reports) for flag in now.flags}
        return tuple(self.known.values())


def placed(flag: Flag, now: Percept) -> Flag:
    """The flag with the place that this percept shows, if it shows one."""
    if flag.position:
        return flag
    if flag.state == "home":
        return replace(flag, position=flag.base)
    if flag.state == "carried" and flag.carrier is not None:
        if flag.carrier == now.me.id:
            return replace(flag, position=now.me.position)
        for player in (*now.enemies, *now.friends):
            if player.id == flag.carrier:
                return replace(flag, position=player.position)
    return flag


def _freshest(flag: Flag, now: Percept, reports: list[KnownFlag]) -> KnownFlag:
    if flag.position:
        return KnownFlag(flag, now.time)
    last = max((it for it in reports if it.flag.team == flag.team), key=lambda it: it.time, default=None)
    if last is None:  # It was away when the player came, so any word of it is news.
        return KnownFlag(flag, 0.0)
    place = last.flag.position
    if place and now.me.alive and math.dist(place, now.me.position) < AT_HAND:
        return KnownFlag(flag, last.time)
    return replace(last, flag=replace(flag, position=place))
