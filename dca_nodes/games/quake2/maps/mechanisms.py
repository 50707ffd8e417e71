"""What a map's entities mean for getting around: entrances, doors, lifts, teleporters and hazards."""

import math
from collections import defaultdict

from dca_nodes.angles import direction
from dca_nodes.errors import BadInput
from dca_nodes.games.quake2.maps.bsp import Bsp
from dca_nodes.games.quake2.maps.entities import BspEntity
from dca_nodes.messages.graph import Gate, Lift, Switch
from dca_nodes.navigation import Box, Point, Pose
from dca_nodes.navigation.site import Site, Teleporter

MAX_MECHANISMS = 1024  # the game holds no more entities than this
MAX_SWITCHES = 4096  # counted once for each door that they work

_ENTRANCES = ("info_player_start", "info_player_deathmatch", "info_player_coop")
_TRIGGERS = ("trigger_multiple", "trigger_once")
_RELAYS = ("trigger_relay", "trigger_counter", "trigger_key", "func_door", "func_door_rotating")
_OTHER_MECHANISMS = ("func_button", "func_explosive", "func_plat", "misc_teleporter", "trigger_hurt")
_KEY_NAMES = {
    "key_data_cd": "data cd",
    "key_blue_key": "blue key",
    "key_red_key": "red key",
    "key_power_cube": "power cube",
    "key_pyramid": "pyramid key",
    "key_data_spinner": "data spinner",
    "key_pass": "security pass",
    "key_airstrike_target": "airstrike marker",
    "key_commander_head": "commander's head",
}

# Bits of spawnflags.
_STARTS_OPEN, _REVERSED, _TOGGLES, _ABOUT_X, _ABOUT_Y = 1, 2, 32, 64, 128
_STARTS_OFF = 1
_NOT_FOR_PLAYERS = 2

_TELEPORTER_FIELD = Box((-8.0, -8.0, 8.0), (8.0, 8.0, 24.0))


def site_of(bsp: Bsp) -> Site:
    if len(bsp.find(*_TRIGGERS, *_RELAYS, *_OTHER_MECHANISMS)) > MAX_MECHANISMS:
        raise BadInput(f"the map has over {MAX_MECHANISMS:,} doors, lifts and triggers; use a smaller map")
    finder = _SwitchFinder(bsp)
    teams: dict[object, list[BspEntity]] = defaultdict(list)
    for door in bsp.find_with_models("func_door", "func_door_rotating"):
        teams[door.get("team") or door.model].append(door)
    # The game compares targets without regard to case.
    destinations = {it["targetname"].lower(): it.origin for it in bsp.entities[::-1] if it.get("targetname")}
    return Site(
        entrances=[entity.origin for entity in bsp.find(*_ENTRANCES)],
        gates=[
            *(_door(bsp, team, finder) for team in teams.values()),
            *(_breakable(bsp, wall, finder) for wall in bsp.find_with_models("func_explosive")),
        ],
        lifts=[_lift(bsp, plat) for plat in bsp.find_with_models("func_plat")],
        teleporters=[
            Teleporter(_TELEPORTER_FIELD.moved(pad.origin), destinations[pad["target"].lower()])
            for pad in bsp.find("misc_teleporter")
            if pad.get("target", "").lower() in destinations
        ],
        hazards=[bsp.box_of(it) for it in bsp.find_with_models("trigger_hurt") if not it.flags & _STARTS_OFF],
    )


class _SwitchFinder:
    """Follows `target` fields backwards, from a mechanism to the things that a player can work."""

    def __init__(self, bsp: Bsp) -> None:
        self._bsp = bsp
        self._switches_found = 0
        self._callers: dict[str, list[BspEntity]] = defaultdict(list)
        for entity in bsp.entities:
            if entity.classname in (*_RELAYS, *_TRIGGERS, "func_button"):
                self._callers[entity.get("target", "").lower()].append(entity)
        self._callers.pop("", None)

    def switches(self, mechanism: BspEntity) -> list[Switch]:
        found: list[Switch] = []
        pending: list[tuple[str, str | None]] = [(mechanism.get("targetname", "").lower(), None)]
        followed = set()
        while pending:
            name, key = pending.pop()
            if name in followed:
                continue
            followed.add(name)
            for caller in self._callers.get(name, ()):
                kind = caller.classname
                if kind in _RELAYS:
                    item = caller.get("item", "").lower() if kind == "trigger_key" else ""
                    pending.append((caller.get("targetname", "").lower(), _KEY_NAMES.get(item, item) or key))
                elif caller.model and kind == "func_button":
                    found.append(Switch(self._bsp.box_of(caller), caller.number("health") > 0, key))
                elif caller.model and kind in _TRIGGERS and not caller.flags & _NOT_FOR_PLAYERS:
                    found.append(Switch(self._bsp.box_of(caller), key=key))
        self._switches_found += len(found)
        if self._switches_found > MAX_SWITCHES:
            raise BadInput(f"the map's doors have over {MAX_SWITCHES:,} switches; use a simpler map")
        return found


def _door(bsp: Bsp, team: list[BspEntity], finder: _SwitchFinder) -> Gate:
    """Doors of one team move together, as the first of them is told."""
    leader = team[0]
    boxes = [bsp.box_of(door) for door in team]
    x0, y0, z0 = (min(box.low[axis] for box in boxes) for axis in range(3))
    x1, y1, z1 = (max(box.high[axis] for box in boxes) for axis in range(3))
    switches = [switch for door in team for switch in finder.switches(door)]
    if leader.number("health"):
        switches.append(Switch(boxes[0], shot=True))
    motions = [_swing(door) if door.classname == "func_door_rotating" else _slide(bsp, door) for door in team]
    wait = leader.number("wait", 3)
    return Gate(
        box=Box((x0, y0, z0), (x1, y1, z1)),
        opened={door.model or 0: pose for door, (pose, _) in zip(team, motions, strict=True)},
        automatic=not (leader.get("targetname") or leader.number("health")),
        switches=tuple(switches),
        opening_seconds=max(seconds for _, seconds in motions),
        open_seconds=None if wait < 0 or leader.flags & (_TOGGLES | _STARTS_OPEN) else wait,
    )


def _slide(bsp: Bsp, door: BspEntity) -> tuple[Pose, float]:
    """Where a sliding door is when open, and the seconds that it takes to get there."""
    pitch, yaw, _ = door.vector("angles") if "angles" in door else (0, door.number("angle"), 0)
    heading: Point = {-1.0: (0.0, 0.0, 1.0), -2.0: (0.0, 0.0, -1.0)}.get(yaw) or direction(yaw, -pitch)
    box = bsp.box_of(door).grown(1, 1, 1)  # the server pads every model by a unit
    size = sum(abs(part) * (high - low) for part, low, high in zip(heading, box.low, box.high, strict=True))
    distance = size - door.number("lip", 8)
    x, y, z = (start + distance * part for start, part in zip(door.origin, heading, strict=True))
    return Pose((x, y, z)), abs(distance / door.number("speed", 100))


def _swing(door: BspEntity) -> tuple[Pose, float]:
    turn = door.number("distance", 90) * (-1 if door.flags & _REVERSED else 1)
    angles = (0.0, turn, 0.0)
    if door.flags & _ABOUT_X:
        angles = (0.0, 0.0, turn)
    elif door.flags & _ABOUT_Y:
        angles = (-turn, 0.0, 0.0)
    return Pose(door.origin, angles), abs(turn / door.number("speed", 100))


def _breakable(bsp: Bsp, wall: BspEntity, finder: _SwitchFinder) -> Gate:
    box = bsp.box_of(wall)
    switches = finder.switches(wall) if wall.get("targetname") else [Switch(box, shot=True)]
    return Gate(box, {wall.model or 0: None}, automatic=False, switches=tuple(switches), opening_seconds=0.0)


def _lift(bsp: Bsp, plat: BspEntity) -> Lift:
    """A map builds a lift at the top of its travel."""
    box = bsp.box_of(plat)
    height = math.trunc(plat.number("height")) or box.high[2] - box.low[2] + 2 - plat.number("lip", 8)
    x, y, z = plat.origin
    lowered = Pose((x, y, z - height))
    seconds = abs(height / plat.number("speed", 200))
    return Lift(plat.model or 0, box.moved((0, 0, -height)), lowered, Pose(plat.origin), seconds)
