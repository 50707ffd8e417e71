"""The interaction feature points of any map, read from its entities and brushes."""

import re
from collections import Counter
from collections.abc import Iterator

from dca_nodes import navigation
from dca_nodes.games.bsp.entities import BspEntity
from dca_nodes.games.quake2.levels import Box, Feature
from dca_nodes.games.quake2.levels.entities import ITEMS, MONSTERS, kind_of
from dca_nodes.games.quake2.levels.transitions import LAST_STRIDE, ORIGIN_HEIGHT, touch_box
from dca_nodes.games.quake2.maps import Bsp
from dca_nodes.games.quake2.maps.fixtures import fixtures_of
from dca_nodes.games.quake2.maps.mechanisms import spawned
from dca_nodes.games.shapes import Spot
from dca_nodes.messages.solids import STOPS_PLAYERS

_NAMES = {classname: name for name, classname in (ITEMS | MONSTERS).items()}
_ITEM_RADIUS, _LONGEST_ITEM_FALL = 15, 128
_PLAYER_RADIUS, _PLAYER_HEIGHT = 16, 56


def find_features(bsp: Bsp, deathmatch: bool = False) -> tuple[Feature, ...]:
    """Starts, items, monsters, doors, buttons, lifts, ladders and teleporters, named as on the ladder."""
    counts: Counter[str] = Counter()
    return tuple(feature.numbered(counts) for feature in (*_things(bsp, deathmatch), *_mechanisms(bsp)))


def _things(bsp: Bsp, deathmatch: bool) -> Iterator[Feature]:
    geometry = bsp.geometry()
    start = "info_player_deathmatch" if deathmatch else "info_player_start"
    for entity in spawned(bsp, deathmatch).entities:
        kind = kind_of(entity.classname)
        x, y, z = entity.origin
        standing = touch_box(Box.around(_spot((x, y, z - ORIGIN_HEIGHT)), _PLAYER_RADIUS, _PLAYER_HEIGHT))
        if entity.classname == start:
            yield Feature("start", "start", _spot(entity.origin), standing)
        elif kind == "monster":
            if not deathmatch:
                yield Feature(_name(entity), kind, _spot(entity.origin), standing)
        elif kind:
            floor = _floor_under(geometry, entity.origin)
            box = touch_box(Box.around(_spot((x, y, floor)), _ITEM_RADIUS, 2 * _ITEM_RADIUS))
            yield Feature(_name(entity), kind, _spot((x, y, floor + _ITEM_RADIUS)), box)


def _mechanisms(bsp: Bsp) -> Iterator[Feature]:
    for kind, box, leads_to, _ in fixtures_of(bsp):
        touched = touch_box(Box(*_spot(box.low), *_spot(box.high)), LAST_STRIDE if leads_to else 2)
        yield Feature(kind, kind, _spot(box.centre), touched, leads_to=leads_to and _spot(leads_to))


def _floor_under(geometry: "navigation.Geometry", origin: navigation.Point) -> float:
    """Where the game drops an item: on the highest floor under its centre or corners."""
    x, y, z = origin
    offsets = [(0, 0), *((dx, dy) for dx in (-14, 14) for dy in (-14, 14))]
    depth = _LONGEST_ITEM_FALL + _ITEM_RADIUS
    starts = [(x + dx, y + dy, z) for dx, dy in offsets]
    fractions, _ = geometry.cast(starts, [(x, y, z - depth) for x, y, z in starts], STOPS_PLAYERS)
    return z - max(depth * float(fractions.min()), _ITEM_RADIUS)


def _name(entity: BspEntity) -> str:
    return _NAMES.get(entity.classname) or re.sub(r"\W", "_", entity.classname.partition("_")[2][:32])


def _spot(point: navigation.Point) -> Spot:
    x, y, z = point
    return round(x), round(y), round(z)
