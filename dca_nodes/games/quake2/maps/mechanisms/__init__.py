"""What a map's entities mean for getting around: entrances, doors, lifts, trains, teleporters and zones."""

import dataclasses

from dca_nodes.games.bsp.doors import false_walls
from dca_nodes.games.bsp.entities import BspEntity
from dca_nodes.games.bsp.movers import check_mechanisms, site_of_movers
from dca_nodes.games.bsp.wiring import Wiring
from dca_nodes.games.quake2.maps.bsp import Bsp
from dca_nodes.games.quake2.maps.mechanisms.zones import zones_of
from dca_nodes.navigation import Box, Pose
from dca_nodes.navigation.site import Site, Teleporter

_ENTRANCES = ("info_player_start", "info_player_deathmatch", "info_player_coop")
_SOLID = (
    *("worldspawn", "func_button", "func_conveyor", "func_door", "func_door_rotating", "func_door_secret"),
    *("func_explosive", "func_object", "func_plat", "func_rotating", "func_train", "func_wall", "func_water"),
    *("turret_base", "turret_breach"),
)
"""The classes that the game gives a brush model to bump into. It leaves out those that it does not know."""
_ZONES = ("misc_teleporter", "target_laser", "trigger_hurt", "trigger_push")

# Bits of spawnflags.
_NOT_AT_MEDIUM_SKILL, _NOT_IN_DEATHMATCH = 512, 2048
_WALL_IS_SWITCHED, _WALL_STARTS_ON = 3, 4

_TELEPORTER_FIELD = Box((-8.0, -8.0, 8.0), (8.0, 8.0, 24.0))


def spawned(bsp: Bsp, deathmatch: bool) -> Bsp:
    """The map without the entities that a game of this kind leaves out."""
    absent = _NOT_IN_DEATHMATCH if deathmatch else _NOT_AT_MEDIUM_SKILL
    kept = (it for it in bsp.entities if not it.flags & absent or it.classname == "worldspawn")
    return dataclasses.replace(bsp, entities=tuple(kept))


def site_of(bsp: Bsp, deathmatch: bool = False) -> Site:
    check_mechanisms(bsp, "func_door_secret", "func_explosive", "func_rotating", *_ZONES)
    resting: dict[int, Pose | None] = {it.model: None for it in bsp.entities if it.model}
    bsp = spawned(bsp, deathmatch)
    for entity in bsp.find_with_models(*_SOLID):
        if _is_there_at_first(entity, deathmatch):
            resting.pop(entity.model or 0, None)
    wiring = Wiring(bsp)
    site = site_of_movers(bsp, wiring)
    resting |= site.resting
    walls = (wall for wall in false_walls(bsp, wiring) if resting.keys().isdisjoint(wall.opened))
    return dataclasses.replace(
        site,
        entrances=[entity.origin for entity in bsp.find(*_ENTRANCES)],
        gates=[*site.gates, *walls],
        teleporters=[
            Teleporter(_TELEPORTER_FIELD.moved(pad.origin), destination.origin)
            for pad in bsp.find("misc_teleporter")
            if (destination := wiring.target(pad))
        ],
        zones=[*zones_of(bsp, wiring), *site.zones],
        resting=resting,
        is_arena=deathmatch,
    )


def _is_there_at_first(entity: BspEntity, deathmatch: bool) -> bool:
    match entity.classname:
        case "func_wall":
            return not entity.flags & _WALL_IS_SWITCHED or bool(entity.flags & _WALL_STARTS_ON)
        case "func_explosive":
            return not deathmatch
    return True
