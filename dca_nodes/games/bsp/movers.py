"""What a map's doors, lifts and trains mean for getting around. Entities are named as in Quake II."""

import math

from dca_nodes.errors import BadInput
from dca_nodes.games.bsp.doors import Door, doors_of
from dca_nodes.games.bsp.entities import BspEntity, EntityMap
from dca_nodes.games.bsp.trains import Train
from dca_nodes.games.bsp.wiring import RELAYS, SWITCHES, Wiring
from dca_nodes.messages.graph import Gate, Lift
from dca_nodes.navigation import Box, Pose
from dca_nodes.navigation.site import Site

MAX_MECHANISMS = 4096


def check_mechanisms(bsp: EntityMap, *own_classes: str) -> None:
    """Refuse a map that has too many, counting the classes that only its game has."""
    if len(bsp.find(*SWITCHES, *RELAYS, "func_plat", "func_train", *own_classes)) > MAX_MECHANISMS:
        raise BadInput(f"the map has over {MAX_MECHANISMS:,} doors, lifts and triggers; use a smaller map")


def site_of_movers(bsp: EntityMap, wiring: Wiring, trains_by_origin: bool = False) -> Site:
    """A site that has no entrances yet."""
    doors = doors_of(bsp, wiring)
    trains = [Train(bsp, it, wiring, trains_by_origin) for it in bsp.find_with_models("func_train")]
    movers: list[Door | Train] = [*doors, *trains]
    lifts = {_lift(bsp, plat): plat for plat in bsp.find_with_models("func_plat")}
    resting: dict[int, Pose | None] = {}
    for mover in movers:
        resting |= mover.resting
    resting |= {lift.model: lift.lowered for lift, plat in lifts.items() if not plat.get("targetname")}
    return Site(
        entrances=(),
        gates=[
            *(gate for door in doors for gate in door.gates()),
            *(_held_up(lift, plat, wiring) for lift, plat in lifts.items() if plat.get("targetname")),
        ],
        lifts=list(lifts),
        zones=[zone for mover in movers for zone in mover.zones()],
        rides=[ride for mover in movers for ride in mover.rides()],
        trapdoors={model for door in doors for model in door.trapdoors},
        resting=resting,
    )


def _lift(bsp: EntityMap, plat: BspEntity) -> Lift:
    """A map builds a lift at the top of its travel."""
    box = bsp.box_of(plat)
    height = math.trunc(plat.number("height")) or box.high[2] - box.low[2] + 2 - plat.number("lip", 8)
    x, y, z = plat.origin
    lowered = Pose((x, y, z - height))
    seconds = abs(height / plat.number("speed", 200))
    return Lift(plat.model or 0, box.moved((0, 0, -height)), lowered, Pose(plat.origin), seconds)


def _held_up(lift: Lift, plat: BspEntity, wiring: Wiring) -> Gate:
    """A lift with a name stays up until it is called, and then works as any other."""
    shaft = Box.around_all([lift.box, lift.box.moved((0, 0, lift.rise))])
    switches = wiring.switches(plat)
    return Gate(shaft, {lift.model: lift.lowered}, False, switches, lift.rising_seconds, once=True)
