"""What a map's triggers do to a player who touches them: hurt, throw or teleport."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dca_nodes.angles import direction
from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.entities import BspEntity, EntityMap
from dca_nodes.games.bsp.ways import angles_of, heading_of
from dca_nodes.games.bsp.wiring import MAX_SWITCHES
from dca_nodes.navigation import Box, Point

EXIT_SPEED = 400.0
_STARTS_OFF, _HURTS_SLOWLY = 1, 16  # bits of a trigger_hurt's spawnflags
_FOR_SPECTATORS = 1  # of a teleporter's


class Shape(NamedTuple):
    box: Box
    cuts: tuple[tuple[float, float, float, float], ...]


class Throw(NamedTuple):
    trigger: BspEntity
    velocity: Point
    exit: Point | None = None
    """Of a teleporter."""


class _Targets:
    def __init__(self, bsp: EntityMap) -> None:
        self._bsp, self._followed = bsp, 0
        self._named: dict[str, list[BspEntity]] = defaultdict(list)
        for entity in bsp.entities:
            self._named[entity.get("targetname", "").lower()].append(entity)
        self._named.pop("", None)

    def of(self, entity: BspEntity) -> list[BspEntity]:
        return self._named.get(entity.get("target", "").lower(), [])

    def touched(self, *classnames: str) -> Iterator[tuple[BspEntity, BspEntity]]:
        """Each trigger, with each entity of these classes that it fires, through any relays."""
        for trigger in self._bsp.find_with_models("trigger_multiple"):
            pending, names = [trigger], set()
            while pending:
                if (name := (caller := pending.pop()).get("target", "").lower()) in names:
                    continue
                names.add(name)
                self._followed += len(fired := self.of(caller))
                if self._followed > MAX_SWITCHES:
                    raise BadInput(
                        f"the map's triggers have over {MAX_SWITCHES:,} targets; use a simpler map"
                    )
                pending += [it for it in fired if it.classname in ("target_relay", "target_delay")]
                yield from ((trigger, it) for it in fired if it.classname in classnames)


def hurting(bsp: EntityMap) -> Iterator[tuple[BspEntity, float]]:
    """The triggers that hurt, each with its damage in a second."""
    for trigger in bsp.find_with_models("trigger_hurt"):
        if not trigger.flags & _STARTS_OFF:
            yield trigger, trigger.number("dmg", 5) * (1 if trigger.flags & _HURTS_SLOWLY else 10)
    for trigger, fired in _Targets(bsp).touched("target_kill", "trigger_hurt"):
        if fired.classname == "target_kill":
            yield trigger, math.inf
        elif fired.model and fired.flags & _STARTS_OFF:  # a trap, which is on whenever it matters
            yield fired, 10 * fired.number("dmg", 5)


def throws(bsp: EntityMap, gravity: float) -> Iterator[Throw]:
    """Jump pads, and then teleporters. Of several targets the game draws one; this takes the first."""
    targets = _Targets(bsp)
    for pad in bsp.find_with_models("trigger_push"):
        if (aims := targets.of(pad)) and (push := _peaking_at(aims[0], bsp.box_of(pad).centre, gravity)):
            yield Throw(pad, push)
    for trigger, pusher in targets.touched("target_push"):
        x, y, z = (pusher.number("speed", 1000) * part for part in heading_of(pusher))
        if (
            push := _peaking_at(aims[0], pusher.origin, gravity)
            if (aims := targets.of(pusher))
            else (x, y, z)
        ):
            yield Throw(trigger, push)
    portals = [(it, it) for it in bsp.find_with_models("trigger_teleport") if not it.flags & _FOR_SPECTATORS]
    for trigger, teleporter in (*portals, *targets.touched("target_teleporter")):
        if exits := targets.of(teleporter):
            (pitch, yaw, _), (x, y, z) = angles_of(exits[0]), exits[0].origin
            dx, dy, dz = (EXIT_SPEED * part for part in direction(yaw, -pitch))
            yield Throw(trigger, (dx, dy, dz), (x, y, z + 1))


def _peaking_at(target: BspEntity, start: Point, gravity: float) -> Point | None:
    x, y, height = (end - at for end, at in zip(target.origin, start, strict=True))
    if height < 0.01:
        return None
    seconds = math.sqrt(2 * height / gravity)
    return (x / seconds, y / seconds, gravity * seconds)
