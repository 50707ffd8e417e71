"""Builds a level from a floor plan: sizes the rooms, joins them and places what is in them."""

from collections import defaultdict
from random import Random

from dca_nodes.games.features import Feature
from dca_nodes.games.shapes import Box, Heading, Spot

from ..description import HEADROOM, Level
from ..entities import MONSTERS
from ..textures import STYLES
from .floorplan import RoomLink, RoomPlan, lay_out
from .passages import PASSAGES, TELEPORTER, PassageBuilder
from .rooms import ROOMS, RoomBuilder

_NARROWEST_LINE = 320  # A row or column of the grid has room for the side parts of any passage in it.
_LOCKS = ("barred", "blue", "red", TELEPORTER)


def assemble(level: Level, plans: list[RoomPlan], links: list[RoomLink], random: Random) -> None:
    lay_out(plans, links, random)
    floors, styles = _floors_and_styles(plans, links, random)
    boxes = _room_boxes(plans, links, floors, random)
    rooms = {plan: RoomBuilder(level, boxes[plan], random) for plan in plans}
    for plan in plans:
        level.room(boxes[plan], styles[plan])

    openings = {link: _opening(link, rooms, random) for link in links if link.kind != TELEPORTER}
    for plan in plans:
        ROOMS[plan.kind].build(rooms[plan])
    for link in links:
        if link.kind == TELEPORTER:
            _join_by_teleporters(rooms[link.near], rooms[link.far])

    _place_start(rooms[plans[0]])
    openers: dict[str, list[Feature]] = defaultdict(list)
    for plan in plans:
        for thing in plan.things:
            openers[thing].append(_place(thing, rooms[plan]))
        ROOMS[plan.kind].scatter(rooms[plan])

    for link, opening in openings.items():
        kind = PASSAGES[link.kind]
        level.room(opening, styles[link.near])
        opener = openers[kind.opened_by].pop(0) if kind.opened_by else None
        kind.build(PassageBuilder(level, opening, link.heading, kind.rise, opener))


def _floors_and_styles(
    plans: list[RoomPlan], links: list[RoomLink], random: Random
) -> tuple[dict[RoomPlan, int], dict[RoomPlan, str]]:
    """The look of the rooms changes with each storey and behind each lock."""
    order = random.sample(list(STYLES), len(STYLES))
    floors, styles, changes = {plans[0]: 0}, {plans[0]: order[0]}, 0
    for link in links:
        rise = PASSAGES[link.kind].rise
        known, new = link.near, link.far
        if known not in floors:
            known, new, rise = new, known, -rise
        if floors.setdefault(new, floors[known] + rise) != floors[known] + rise:
            raise ValueError(f"the loop that closes with {link.kind} does not come back to its own height")
        if new not in styles:
            changed = abs(rise) >= HEADROOM or link.kind in _LOCKS
            changes += changed
            styles[new] = order[changes % len(order)] if changed else styles[known]
    return floors, styles


def _room_boxes(
    plans: list[RoomPlan], links: list[RoomLink], floors: dict[RoomPlan, int], random: Random
) -> dict[RoomPlan, Box]:
    boxes = {}
    for plan in plans:
        kind = ROOMS[plan.kind]
        x, y = (random.randrange(kind.smallest, kind.largest + 1, 64) // 2 for _ in range(2))
        boxes[plan] = Box(-x, -y, floors[plan], x, y, floors[plan] + random.choice(kind.heights))
    for axis in 0, 1:
        centres = _grid_centres(axis, boxes, links)
        for plan, box in boxes.items():
            centre = centres[plan.square[axis]]
            boxes[plan] = box.spanning(axis, centre + box[axis], centre + box[axis + 3])
    return boxes


def _grid_centres(axis: int, boxes: dict[RoomPlan, Box], links: list[RoomLink]) -> dict[int, int]:
    """Where each column (or row) of the grid lies: as close to the last as its rooms and passages allow."""
    widths: dict[int, int] = defaultdict(lambda: _NARROWEST_LINE)
    for plan, box in boxes.items():
        widths[plan.square[axis]] = max(widths[plan.square[axis]], box.size(axis))
    first, *others = sorted(widths)
    centres = {first: 0}
    for line in others:
        distances = [(widths[line - 1] + widths[line]) // 2 + 32]
        for link in links:
            if {link.near.square[axis], link.far.square[axis]} == {line - 1, line}:
                rooms = (boxes[link.near].size(axis) + boxes[link.far].size(axis)) // 2
                distances.append(rooms + PASSAGES[link.kind].length)
        centres[line] = centres[line - 1] + max(distances)
    middle = max(centres.values()) // 64 * 32
    return {line: centre - middle for line, centre in centres.items()}


def _opening(link: RoomLink, rooms: dict[RoomPlan, RoomBuilder], random: Random) -> Box:
    """The box of a passage. Keeps the floor free in front of both its mouths."""
    kind, heading = PASSAGES[link.kind], link.heading
    near, far = rooms[link.near], rooms[link.far]
    across = 1 - heading.axis
    leeway = max(0, min(near.box.size(across), far.box.size(across)) // 2 - 160)
    if ROOMS[link.near.kind].centred_doorways or ROOMS[link.far.kind].centred_doorways:
        leeway = 0
    middle = near.box.centre[across] + random.randrange(-leeway, leeway + 1, 32)
    box = near.box.spanning(heading.axis, near.box.side(heading), far.box.side(heading.opposite))
    box = box.spanning(across, middle - kind.width // 2, middle + kind.width // 2)
    for room, outwards in (near, heading), (far, heading.opposite):
        wall = room.box.side(outwards)
        mouth = room.reserve(box.spanning(heading.axis, wall, wall - outwards.sign * 80))
        room.entrances.append(mouth.centre)
    return box.spanning(2, near.box.z0, far.box.z0 + HEADROOM)


def _join_by_teleporters(one: RoomBuilder, other: RoomBuilder) -> None:
    pads = [room.take_spot(56, choices=8) for room in (one, other)]
    for pad, room in zip(pads, (other, one), strict=True):
        arrival = room.take_spot(40)
        room.entrances.append(arrival)
        room.level.teleporter(pad, arrival, _towards(arrival, room.middle))


def _place_start(room: RoomBuilder) -> None:
    alone = not room.entrances and room.item_spots[1:]
    spot = room.item_spots.pop() if alone else room.take_spot(40, choices=6)
    room.entrances.append(spot)
    room.level.start(spot, _towards(spot, room.middle))


def _place(thing: str, room: RoomBuilder) -> Feature:
    if thing == "button":
        return room.level.button(*room.take_wall_spot())
    if thing in MONSTERS:
        spot = room.take_spot(24, choices=4)
        return room.level.monster(thing, spot, _towards(spot, room.entrances[0]))
    if room.item_spots:
        spot = room.item_spots.pop(0)
        room.reserve(Box.around(spot, 24, 1))
        return room.level.item(thing, spot)
    choices = 12 if thing == "cd" or thing.endswith("_key") else 1
    return room.level.item(thing, room.take_spot(24, choices))


def _towards(spot: Spot, target: Spot) -> Heading:
    east, north = target[0] - spot[0], target[1] - spot[1]
    if abs(east) >= abs(north):
        return Heading.EAST if east >= 0 else Heading.WEST
    return Heading.NORTH if north >= 0 else Heading.SOUTH
