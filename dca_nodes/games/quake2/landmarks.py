"""The interaction feature points of any map, read from its entities and brushes."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from dca_nodes import navigation
from dca_nodes.games.quake2.levels import Box, Feature
from dca_nodes.games.quake2.levels.entities import ITEMS, MONSTERS
from dca_nodes.games.quake2.levels.transitions import reach
from dca_nodes.games.quake2.maps import Bsp, Entity
from dca_nodes.games.quake2.maps.fixtures import fittings_of
from dca_nodes.games.shapes import Spot
from dca_nodes.messages.solids import STOPS_PLAYERS

# The start of a class name, and its kind. The first that fits counts.
_KINDS = (
    ("key_data_cd", "goal"),
    ("key_", "key"),
    ("item_health", "health"),
    ("item_armor", "armour"),
    ("item_", "powerup"),
    ("weapon_", "weapon"),
    ("ammo_", "ammo"),
    ("monster_", "monster"),
)
_NAMES = {classname: name for name, (_, classname) in ITEMS.items()} | {
    classname: name for name, classname in MONSTERS.items()
}
_NOT_AT_MEDIUM_SKILL, _NOT_IN_DEATHMATCH = 512, 2048
_ITEM_RADIUS, _LONGEST_ITEM_FALL = 15, 128
_PLAYER_RADIUS, _PLAYER_HEIGHT, _FEET = 16, 56, 24
_LAST_STRIDE = 34
"""A teleporter takes the player between two frames, so it counts as touched from this far."""


class _Found(NamedTuple):
    name: str
    kind: str
    position: navigation.Point
    box: Box
    leads_to: Spot | None = None


def find_features(bsp: Bsp, deathmatch: bool = False) -> tuple[Feature, ...]:
    """Starts, items, monsters, doors, buttons, lifts, ladders and teleporters, named as on the ladder."""
    counts: Counter[str] = Counter()
    features = []
    for name, kind, position, box, leads_to in (*_things(bsp, deathmatch), *_mechanisms(bsp)):
        counts[name] += 1
        features.append(Feature(f"{name}-{counts[name]}", kind, _spot(position), box, leads_to=leads_to))
    return tuple(features)


def _things(bsp: Bsp, deathmatch: bool) -> Iterator[_Found]:
    geometry = bsp.geometry()
    start = "info_player_deathmatch" if deathmatch else "info_player_start"
    absent = _NOT_IN_DEATHMATCH if deathmatch else _NOT_AT_MEDIUM_SKILL
    for entity in (entity for entity in bsp.entities if not entity.flags & absent):
        kind = next((kind for prefix, kind in _KINDS if entity.classname.startswith(prefix)), None)
        x, y, z = entity.origin
        standing = reach(Box.around(_spot((x, y, z - _FEET)), _PLAYER_RADIUS, _PLAYER_HEIGHT))
        if entity.classname == start:
            yield _Found("start", "start", entity.origin, standing)
        elif kind == "monster":
            if not deathmatch:
                yield _Found(_name(entity), kind, entity.origin, standing)
        elif kind:
            floor = _floor_under(geometry, entity.origin)
            box = reach(Box.around(_spot((x, y, floor)), _ITEM_RADIUS, 2 * _ITEM_RADIUS))
            yield _Found(_name(entity), kind, (x, y, floor + _ITEM_RADIUS), box)


def _mechanisms(bsp: Bsp) -> Iterator[_Found]:
    for kind, box, leads_to, _ in fittings_of(bsp):
        touched = reach(Box(*_spot(box.low), *_spot(box.high)), _LAST_STRIDE if leads_to else 2)
        yield _Found(kind, kind, box.centre, touched, leads_to and _spot(leads_to))


def _floor_under(geometry: "navigation.Geometry", origin: navigation.Point) -> float:
    """Where the game drops an item: on the highest floor under its centre or corners."""
    x, y, z = origin
    offsets = [(0, 0), *((dx, dy) for dx in (-14, 14) for dy in (-14, 14))]
    depth = _LONGEST_ITEM_FALL + _ITEM_RADIUS
    starts = [(x + dx, y + dy, z) for dx, dy in offsets]
    fractions, _ = geometry.cast(starts, [(x, y, z - depth) for x, y, z in starts], STOPS_PLAYERS)
    return z - max(depth * float(fractions.min()), _ITEM_RADIUS)


def _name(entity: Entity) -> str:
    return _NAMES.get(entity.classname) or re.sub(r"\W", "_", entity.classname.partition("_")[2][:32])


def _spot(point: navigation.Point) -> Spot:
    x, y, z = point
    return round(x), round(y), round(z)
