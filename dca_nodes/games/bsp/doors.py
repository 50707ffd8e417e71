"""Doors: most bar a way, and some are bridges, lifts or crushers."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dca_nodes.games.bsp.entities import BspEntity, EntityMap
from dca_nodes.games.bsp.ways import CRUSHING_DAMAGE, crusher, heading_of
from dca_nodes.games.bsp.wiring import Wiring
from dca_nodes.messages.graph import Gate, Switch, Zone
from dca_nodes.navigation import Box, Pose
from dca_nodes.navigation.site import Ride, Stop

# Bits of spawnflags.
_STARTS_OPEN, _REVERSED, _CRUSHES, _TOGGLES, _ABOUT_X, _ABOUT_Y = 1, 2, 4, 32, 64, 128
_ALWAYS_SHOT = 1  # of a secret door

_NARROWEST_DECK = 48
_CROSSING_SECONDS = 1.5
_SECRET_SPEED, _SECRET_PAUSE = 50, 1


class _Motion(NamedTuple):
    model: int
    box: Box  # at rest
    resting: Pose
    worked: Pose
    seconds: float

    @property
    def worked_box(self) -> Box:
        (x0, y0, z0), (x1, y1, z1) = self.resting.offset, self.worked.offset
        return self.box.moved((x1 - x0, y1 - y0, z1 - z0))

    @property
    def is_deck(self) -> bool:
        """Whether it slides, and is wide enough to stand on."""
        width = min(self.box.high[axis] - self.box.low[axis] for axis in range(2))
        return width >= _NARROWEST_DECK and self.resting.offset != self.worked.offset


class Door:
    """The doors of one team, which move together as the first of them is told."""

    def __init__(self, bsp: EntityMap, team: list[BspEntity], wiring: Wiring) -> None:
        leader = team[0]
        self._motions = [_motion(bsp, door) for door in team]
        self._switches = tuple(switch for door in team for switch in wiring.switches(door))
        if leader.number("health"):
            self._switches += (Switch(self._motions[0].box, shot=True),)
        self._is_automatic = not (leader.get("targetname") or leader.number("health"))
        self._is_timed = any(wiring.causes(door, "func_timer") for door in team)
        self._is_triggered = any(wiring.causes(door, "trigger_multiple", "trigger_once") for door in team)
        self._delay = min(map(wiring.delay, team))
        self._starts_open, self._toggles = bool(leader.flags & _STARTS_OPEN), bool(leader.flags & _TOGGLES)
        self._wait = None if leader.number("wait") < 0 or self._toggles else leader.number("wait", 3)
        self._crushes = bool(leader.flags & _CRUSHES) or leader.number("dmg") >= CRUSHING_DAMAGE

    @property
    def resting(self) -> dict[int, Pose]:
        return {it.model: it.resting for it in self._motions} if self._starts_open else {}

    @property
    def trapdoors(self) -> list[int]:
        """Its models, if at rest they could be a floor that lasts for as long as it takes to cross."""
        above = Box.around_all(it.box for it in self._motions).grown(16, 16, 56)
        is_sprung = any(it.box.overlaps(above) for it in self._switches) and self._delay < _CROSSING_SECONDS
        is_fickle = is_sprung or self._is_automatic or self._is_timed or self._starts_open
        return [] if is_fickle else [it.model for it in self._motions]

    def gates(self) -> Iterator[Gate]:
        """One that starts open bars nothing at rest, but may be a bridge when worked. A press is no door."""
        first, motions = self._motions[0], self._motions
        is_press = self._crushes and first.is_deck and first.worked.offset[2] < first.resting.offset[2]
        if (self._starts_open and not first.is_deck) or (is_press and not self._is_automatic):
            return
        opened: dict[int, Pose | None] = {it.model: it.worked for it in motions}
        seconds = max(it.seconds for it in motions)
        box = Box.around_all(it.box for it in motions)
        yield Gate(box, opened, self._is_automatic, self._switches, seconds, self._wait)

    def rides(self) -> Iterator[Ride]:
        (it, *others), calls = self._motions, self._switches
        if others or not it.is_deck or not (calls or self._is_timed):
            return
        wait = it.seconds + (self._wait or 3)
        returns = calls if self._toggles else ()
        resting, worked = Stop(it.model, it.resting, wait, returns), Stop(it.model, it.worked, wait, calls)
        yield Ride(resting, worked, it.seconds, calls)
        if self._toggles or self._wait is not None:
            yield Ride(worked, resting, it.seconds, returns)

    def zones(self) -> Iterator[Zone]:
        """The way of a crusher that needs no button. Where it rests is safe, unless a timer works it."""
        if self._crushes and (self._is_timed or self._is_triggered):
            for it in self._motions:
                way = Box.around_all([it.box, it.worked_box])
                if self._is_timed or way != it.box:
                    yield crusher(way if self._is_timed else _beyond(way, it.box))


def doors_of(bsp: EntityMap, wiring: Wiring) -> list[Door]:
    teams: dict[object, list[BspEntity]] = defaultdict(list)
    for door in bsp.find_with_models("func_door", "func_door_rotating"):
        teams[door.get("team") or door.model].append(door)
    return [Door(bsp, team, wiring) for team in teams.values()]


def false_walls(bsp: EntityMap, wiring: Wiring) -> Iterator[Gate]:
    """Walls that break and secret doors. Either is shot, unless something else works it."""
    for wall in bsp.find_with_models("func_explosive", "func_door_secret"):
        box, is_door = bsp.box_of(wall), wall.classname == "func_door_secret"
        is_shot = not wall.get("targetname") or (is_door and wall.flags & _ALWAYS_SHOT)
        switches = (Switch(box, shot=True),) if is_shot else wiring.switches(wall)
        way = sum(box.high[axis] - box.low[axis] for axis in range(2))  # back, and then aside
        opening, wait = (way / _SECRET_SPEED + _SECRET_PAUSE, wall.number("wait", 5)) if is_door else (0, -1)
        yield Gate(box, {wall.model or 0: None}, False, switches, opening, None if wait < 0 else wait)


def _motion(bsp: EntityMap, door: BspEntity) -> _Motion:
    box, built = bsp.box_of(door), Pose(door.origin)
    moved, distance = _swing(door) if door.classname == "func_door_rotating" else _slide(box, door)
    motion = _Motion(door.model or 0, box, built, moved, abs(distance / door.number("speed", 100)))
    if door.flags & _STARTS_OPEN:
        return motion._replace(box=motion.worked_box, resting=moved, worked=built)
    return motion


def _slide(box: Box, door: BspEntity) -> tuple[Pose, float]:
    heading, box = heading_of(door), box.grown(1, 1, 1)  # the server pads every model by a unit
    size = sum(abs(part) * (high - low) for part, low, high in zip(heading, box.low, box.high, strict=True))
    distance = size - door.number("lip", 8)
    x, y, z = (start + distance * part for start, part in zip(door.origin, heading, strict=True))
    return Pose((x, y, z)), distance


def _swing(door: BspEntity) -> tuple[Pose, float]:
    turn = door.number("distance", 90) * (-1 if door.flags & _REVERSED else 1)
    angles = (0.0, turn, 0.0)
    if door.flags & _ABOUT_X:
        angles = (0.0, 0.0, turn)
    elif door.flags & _ABOUT_Y:
        angles = (-turn, 0.0, 0.0)
    return Pose(door.origin, angles), turn


def _beyond(whole: Box, part: Box) -> Box:
    """What is left of a box without a part at one end of it."""
    low, high = list(whole.low), list(whole.high)
    for axis in range(3):
        if not math.isclose(part.high[axis], whole.high[axis], abs_tol=1):
            low[axis] = part.high[axis]
        elif not math.isclose(part.low[axis], whole.low[axis], abs_tol=1):
            high[axis] = part.low[axis]
    return Box((low[0], low[1], low[2]), (high[0], high[1], high[2]))
