"""What a map's entities mean for getting around: entrances, movers, jump pads, teleporters and the void."""

import dataclasses
import math
from collections.abc import Iterator

from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.entities import BspEntity, EntityMap
from dca_nodes.games.bsp.movers import check_mechanisms, site_of_movers
from dca_nodes.games.bsp.ways import CRUSHING_DAMAGE
from dca_nodes.games.bsp.wiring import Wiring
from dca_nodes.games.openarena.maps import rules, triggers
from dca_nodes.games.openarena.maps.bsp import TANGIBLE, Bsp
from dca_nodes.messages.graph import Effect, Zone
from dca_nodes.navigation import Box, Pose
from dca_nodes.navigation.site import Ride, Site, Stop

MAX_ZONES = 1024

_KILLING_DAMAGE = 200.0  # in a second
_WIDEST_ESCAPE = 512.0  # of a zone that hurts, if a player is to get out of it alive
_NARROWEST_TRAPDOOR = 48.0
_SLIGHT_BOBBING = 18.0  # each way: no more than a step, so that it is as good as fixed
_ALONG_X, _ALONG_Y = 1, 2  # bits of a bobbing platform's spawnflags

# What this game assumes where Quake II assumes something else, and the bits of spawnflags that it shares.
_DEFAULTS = {"func_door": {"speed": "400", "wait": "2"}, "func_train": {"dmg": "2"}}
_SHARED_FLAGS = {"func_door": 5, "func_train": 4}
_RENAMED = {"target_relay": "trigger_relay", "target_delay": "trigger_relay"}
_UNKNOWN = ("trigger_relay", "trigger_once", "trigger_counter", "trigger_key", "func_door_rotating")


def site_of(bsp: Bsp, game_type: int = rules.FREE_FOR_ALL, gravity: float = 800.0) -> Site:
    bsp = bsp.spawned(game_type)
    site = movers_of(bsp)
    swings = [ride for it in bsp.find_with_models("func_bobbing") for ride in _swings(it)]
    zones = [*_zones(bsp, gravity), *site.zones]
    has_team_spawns = game_type >= rules.CAPTURE_THE_FLAG and rules.has_teams(game_type)
    return dataclasses.replace(
        site,
        entrances=[it.origin for it in bsp.find(*rules.SPAWNS, *rules.TEAM_SPAWNS * has_team_spawns)],
        zones=zones,
        rides=[*site.rides, *swings],
        resting={**site.resting, **{ride.start.model: None for ride in swings}},
        trapdoors=[it for it in site.trapdoors if _width(bsp.bounds(it)) >= _NARROWEST_TRAPDOOR],
        is_arena=True,
    )


def movers_of(bsp: Bsp) -> Site:
    """The doors, lifts and trains alone."""
    check_mechanisms(bsp, *TANGIBLE, "trigger_hurt", "trigger_push", "trigger_teleport")
    models = bsp.models.copy()
    for button in bsp.find_with_models("func_button"):
        models["high"][button.model or 0, 2] += 1  # It may be stood on.
    shared = EntityMap(tuple(_in_shared_terms(bsp)), models)
    return site_of_movers(shared, Wiring(shared), trains_by_origin=True)


def _in_shared_terms(bsp: Bsp) -> Iterator[BspEntity]:
    for entity in bsp.entities:
        kind, it = entity.classname, BspEntity(entity)
        if kind in _UNKNOWN:
            continue
        it |= {key: value for key, value in _DEFAULTS.get(kind, {}).items() if not entity.number(key)}
        it["classname"] = _RENAMED.get(kind, kind)
        it["spawnflags"] = str(entity.flags & _SHARED_FLAGS.get(kind, 0))
        if kind in ("func_plat", "func_train"):  # A name does not hold it back.
            it.pop("targetname", None)
        yield it


def _zones(bsp: Bsp, gravity: float) -> list[Zone]:
    zones: list[Zone] = []

    def add(trigger: BspEntity, like: Zone) -> None:
        zones.extend(
            Zone(box, like.effect, like.push, like.exit, cuts) for box, cuts in bsp.shapes_of(trigger)
        )
        if len(zones) > MAX_ZONES:
            raise BadInput(f"the map's triggers have over {MAX_ZONES:,} brushes; use a simpler map")

    for trigger, damage in triggers.hurting(bsp):
        box = bsp.box_of(trigger)
        is_wide = _width(box) > _WIDEST_ESCAPE
        add(trigger, Zone(box, Effect.KILLS if is_wide or damage >= _KILLING_DAMAGE else Effect.HURTS))
    for trigger, velocity, exit in triggers.throws(bsp, gravity):
        add(trigger, Zone(bsp.box_of(trigger), Effect.THROWS, velocity, exit))
    for blade in bsp.find_with_models("func_rotating", "func_pendulum"):
        if blade.classname == "func_pendulum" or blade.number("dmg") >= CRUSHING_DAMAGE:
            zones.append(Zone(_swept_by(bsp, blade), Effect.HURTS))
    return zones


def _width(box: Box) -> float:
    return min(box.high[axis] - box.low[axis] for axis in range(2))


def _swept_by(bsp: Bsp, blade: BspEntity) -> Box:
    """A box round all that a wheel or a pendulum passes through. Either kills a player whom it pins."""
    bounds = bsp.bounds(blade.model or 0)
    low, high = list(bounds.low), list(bounds.high)
    reach = [max(-near, far) for near, far in zip(low, high, strict=True)]
    if blade.classname == "func_pendulum":
        swing = reach[2] * math.sin(math.radians(min(abs(blade.number("speed", 30)), 90)))
        return bounds.grown(swing, swing, 0).moved(blade.origin)
    axle = 0 if blade.flags & 4 else 1 if blade.flags & 8 else 2
    across = [axis for axis in range(3) if axis != axle]
    for axis in across:
        high[axis] = max(reach[it] for it in across)
        low[axis] = -high[axis]
    return Box((low[0], low[1], low[2]), (high[0], high[1], high[2])).moved(blade.origin)


def _swings(platform: BspEntity) -> Iterator[Ride]:
    """A bobbing platform is boarded and left where it turns round, as it lingers there."""
    reach, seconds = platform.number("height", 32), abs(platform.number("speed", 4))
    if abs(reach) <= _SLIGHT_BOBBING:
        return
    axis = 0 if platform.flags & _ALONG_X else 1 if platform.flags & _ALONG_Y else 2
    ends = []
    for way in (-reach, reach):
        x, y, z = (at + way * (n == axis) for n, at in enumerate(platform.origin))
        ends.append(Stop(platform.model or 0, Pose((x, y, z)), seconds))
    yield Ride(ends[0], ends[1], seconds / 2)
    yield Ride(ends[1], ends[0], seconds / 2)
