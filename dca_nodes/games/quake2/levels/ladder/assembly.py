"""Builds a level from a floor plan: sizes the rooms, joins them and places what is in them."""

from collections import defaultdict
from random import Random

from dca_nodes.games.features import Feature
from dca_nodes.games.shapes import Box, Heading, Spot

from ..description import HEADROOM, STYLES, Level
from ..entities import MONSTERS
from .floorplan import Link, Site, lay_out
from .passages import PASSAGES, TELEPORTER, Passage
from .rooms import ROOMS, Room

_NARROWEST_LINE = 320  # A row or column of the grid has room for the side parts of any passage in it.
_LOCKS = ("barred", "blue", "red", TELEPORTER)


def assemble(level: Level, sites: list[Site], links: list[Link], random: Random) -> None:
    lay_out(sites, links, random)
    floors, styles = _floors_and_styles(sites, links, random)
    boxes = _room_boxes(sites, links, floors, random)
    rooms = {site: Room(level, boxes[site], random) for site in sites}
    for site in sites:
        level.room(boxes[site], styles[site])

    openings = {link: _opening(link, rooms, random) for link in links if link.kind != TELEPORTER}
    for site in sites:
        ROOMS[site.kind].build(rooms[site])
    for link in links:
        if link.kind == TELEPORTER:
            _join_by_teleporters(rooms[link.near], rooms[link.far])

    _place_start(rooms[sites[0]])
    openers: dict[str, list[Feature]] = defaultdict(list)
    for site in sites:
        for thing in site.things:
            openers[thing].append(_place(thing, rooms[site]))
        ROOMS[site.kind].scatter(rooms[site])

    for link, opening in openings.items():
        kind = PASSAGES[link.kind]
        level.room(opening, styles[link.near])
        opener = openers[kind.opened_by].pop(0) if kind.opened_by else None
        kind.build(Passage(level, opening, link.heading, kind.rise, opener))


def _floors_and_styles(
    sites: list[Site], links: list[Link], random: Random
) -> tuple[dict[Site, int], dict[Site, str]]:
    """The look of the rooms changes with each storey and behind each lock."""
    looks = random.sample(STYLES, len(STYLES))
    floors, styles, changes = {sites[0]: 0}, {sites[0]: looks[0]}, 0
    for link in links:
        rise = PASSAGES[link.kind].rise
        known, new, rise = (
            (link.near, link.far, rise) if link.near in floors else (link.far, link.near, -rise)
        )
        if floors.setdefault(new, floors[known] + rise) != floors[known] + rise:
            raise ValueError(f"the loop that closes with {link.kind} does not come back to its own height")
        if new not in styles:
            changed = abs(rise) >= HEADROOM or link.kind in _LOCKS
            changes += changed
            styles[new] = looks[changes % len(looks)] if changed else styles[known]
    return floors, styles


def _room_boxes(
    sites: list[Site], links: list[Link], floors: dict[Site, int], random: Random
) -> dict[Site, Box]:
    boxes = {}
    for site in sites:
        kind = ROOMS[site.kind]
        x, y = (random.randrange(kind.smallest, kind.largest + 1, 64) // 2 for _ in range(2))
        boxes[site] = Box(-x, -y, floors[site], x, y, floors[site] + random.choice(kind.heights))
    for axis in 0, 1:
        centres = _line_centres(axis, boxes, links)
        for site, box in boxes.items():
            centre = centres[site.square[axis]]
            boxes[site] = box.spanning(axis, centre + box[axis], centre + box[axis + 3])
    return boxes


def _line_centres(axis: int, boxes: dict[Site, Box], links: list[Link]) -> dict[int, int]:
    """Where each column (or row) of the grid lies: as close to the last as its rooms and passages allow."""
    widths: dict[int, int] = defaultdict(lambda: _NARROWEST_LINE)
    for site, box in boxes.items():
        widths[site.square[axis]] = max(widths[site.square[axis]], box.size(axis))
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


def _opening(link: Link, rooms: dict[Site, Room], random: Random) -> Box:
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


def _join_by_teleporters(one: Room, other: Room) -> None:
    pads = [room.claim(56, choices=8) for room in (one, other)]
    for pad, room in zip(pads, (other, one), strict=True):
        arrival = room.claim(40)
        room.entrances.append(arrival)
        room.level.teleporter(pad, arrival, _towards(arrival, room.middle))


def _place_start(room: Room) -> None:
    alone = not room.entrances and room.showpieces[1:]
    spot = room.showpieces.pop() if alone else room.claim(40, choices=6)
    room.entrances.append(spot)
    room.level.start(spot, _towards(spot, room.middle))


def _place(thing: str, room: Room) -> Feature:
    if thing == "button":
        return room.level.button(*room.claim_wall())
    if thing in MONSTERS:
        spot = room.claim(24, choices=4)
        return room.level.monster(thing, spot, _towards(spot, room.entrances[0]))
    if room.showpieces:
        spot = room.showpieces.pop(0)
        room.reserve(Box.around(spot, 24, 1))
        return room.level.item(thing, spot)
    return room.level.item(
        thing, room.claim(24, choices=12 if thing == "cd" or thing.endswith("_key") else 1)
    )


def _towards(spot: Spot, target: Spot) -> Heading:
    east, north = target[0] - spot[0], target[1] - spot[1]
    if abs(east) >= abs(north):
        return Heading.EAST if east >= 0 else Heading.WEST
    return Heading.NORTH if north >= 0 else Heading.SOUTH
