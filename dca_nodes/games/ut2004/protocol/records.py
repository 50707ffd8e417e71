"""The server's messages as typed values, in its own units: see `units` for those.

A field takes the attribute of the same name, without regard to case and underscores. Builds of the mod
differ, so a field has a default unless the message is of no use without it.
"""

import math
import types
from collections.abc import Callable, Iterator
from typing import Any, get_args

import msgspec

from dca_nodes.games.ut2004.protocol.lines import Line

Triple = tuple[float, float, float]
"""A vector x, y, z, or a rotator pitch, yaw, roll."""

ZERO: Triple = (0.0, 0.0, 0.0)
NO_TEAM = 255

_LARGEST = 1e10


class Record(msgspec.Struct, frozen=True, array_like=True, tag_field="message"):
    """Each subclass is tagged with its message's type."""


# The handshake


class GameInfo(Record, frozen=True, tag="NFO"):
    level: str = ""
    gametype: str = ""
    game_paused: bool = False


class Mutator(Record, frozen=True, tag="MUT"):
    id: str = ""  # holds its class's name


class ItemClass(Record, frozen=True, tag="ITC"):
    pickup_type: str = ""
    pri_ammo_per_fire: int = 1
    pri_max_amount: int = 0
    pri_speed: float = 0.0


class NavPoint(Record, frozen=True, tag="NAV"):
    id: str
    location: Triple | None = None
    lift_center: bool = False
    jump_pad: bool = False
    teleporter: bool = False
    lift_jump_exit: bool = False


class Link(Record, frozen=True, tag="INGP"):
    """A one-way edge to the nav point `id`."""

    id: str
    flags: int = 1
    collision_r: float = _LARGEST
    collision_h: float = _LARGEST
    needed_jump: Triple = ZERO
    only_translocator: bool = False


class Settings(Record, frozen=True, tag="CONFCH"):
    vision_time: float = 0.25  # as asked for, whatever the server manages
    auto_trace: bool = False


class Admitted(Record, frozen=True, tag="INITED"):
    bot_id: str


# Batches


class Myself(Record, frozen=True, tag="SLF"):
    location: Triple
    rotation: Triple = ZERO
    velocity: Triple = ZERO
    team: int = NO_TEAM
    health: int = 100
    armor: int = 0
    weapon: str = ""  # an inventory id
    primary_ammo: int = 0
    shooting: bool = False
    crouched: bool = False
    floor_location: Triple | None = None  # ZERO with no floor within 1000
    name: str = ""


class Player(Record, frozen=True, tag="PLR"):
    id: str
    name: str = ""
    location: Triple | None = None
    rotation: Triple = ZERO
    velocity: Triple = ZERO
    team: int = NO_TEAM
    spectator: bool = False
    weapon: str = ""  # a class name


class Item(Record, frozen=True, tag="INV"):
    id: str
    location: Triple
    type: str = ""
    amount: int = 0


class Mover(Record, frozen=True, tag="MOV"):
    id: str
    location: Triple
    velocity: Triple = ZERO


class Projectile(Record, frozen=True, tag="PRJ"):
    id: str
    location: Triple
    velocity: Triple = ZERO
    origin: Triple | None = None  # where its shooter is now
    type: str = ""


class Noise(Record, frozen=True, tag="HRN"):
    rotation: Triple
    distance: float = 0.0
    source: str = ""
    type: str = ""


class PickupNoise(Noise, frozen=True, tag="HRP"):
    pass


class Ray(Record, frozen=True, tag="ATR"):
    id: str
    from_: Triple
    to: Triple
    result: bool = False  # whether it hit
    hit_location: Triple = ZERO
    hit_normal: Triple = ZERO


class Score(Record, frozen=True, tag="PLS"):
    id: str
    score: int = 0
    deaths: int = 0


# Events


class Spawn(Record, frozen=True, tag="SPW"):
    pass


class NewInventory(Record, frozen=True, tag="AIN"):
    id: str
    type: str = ""


class Pickup(Record, frozen=True, tag="IPK"):
    type: str
    id: str = ""
    inventory_id: str = ""
    amount: int = 0


class WeaponDrawn(Record, frozen=True, tag="CWP"):
    id: str
    type: str = ""
    primary_ammo: int | None = None


class WeaponPutAway(Record, frozen=True, tag="WUP"):
    id: str
    primary_ammo: int | None = None


class DamageTaken(Record, frozen=True, tag="DAM"):
    damage: int = 0
    instigator: str = ""


class DamageDealt(Record, frozen=True, tag="HIT"):
    id: str = ""  # the victim, who may be ourselves
    damage: int = 0
    damage_type: str = ""
    weapon_name: str = ""


class OwnDeath(Record, frozen=True, tag="DIE"):
    killer: str = ""


class OtherDeath(Record, frozen=True, tag="KIL"):
    id: str = ""
    killer: str = ""
    damage_type: str = ""  # this and the next come only if we saw the victim
    caused_by_world: bool = False


class Volume(Record, frozen=True, tag="VCH"):
    water_volume: bool = False
    pain_causing: bool = False


class Joined(Record, frozen=True, tag="JOIN"):
    id: str
    name: str = ""


class Left(Record, frozen=True, tag="LEFT"):
    id: str


class Chat(Record, frozen=True, tag="VMS"):
    name: str = ""
    text: str = ""


class TeamChat(Chat, frozen=True, tag="VMT"):
    pass


# Replies


class PathPoint(Record, frozen=True, tag="IPTH"):
    location: Triple


class MapName(Record, frozen=True, tag="IMAP"):
    name: str


class Traced(Record, frozen=True, tag="TRC"):
    id: str = ""
    result: bool = False  # whether something is in the way
    hit_location: Triple | None = None


class FastTraced(Traced, frozen=True, tag="FTR"):
    pass


class Reach(Record, frozen=True, tag="RCH"):
    id: str = ""
    reachable: bool = False


class Pong(Record, frozen=True, tag="PONG"):
    pass


def read_record(line: Line) -> Record | None:
    """None for a type that has no record. Raises ValueError if a value is missing or unreadable."""
    if line.type not in _LAYOUTS:
        return None
    record_type, fields = _LAYOUTS[line.type]
    values = {}
    for name, attribute, read, required in fields:
        text = line.attributes.get(attribute, "None")
        if text != "None":
            values[name] = read(text)
        elif required:
            raise ValueError(f"{line.type} has no {attribute}")
    return record_type(**values)


def read_number(text: str) -> float:
    number = float(text)
    if not math.isfinite(number) or abs(number) > _LARGEST:
        raise ValueError(f"{text} is out of range")
    return number


def _triple(text: str) -> Triple:
    x, y, z = map(read_number, text.split(","))
    return x, y, z


def _truth(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(char if char.isprintable() else " " for char in text)


_READERS: dict[Any, Callable[[str], object]] = {
    str: _printable,
    float: read_number,
    int: lambda text: round(read_number(text)),
    bool: _truth,
    Triple: _triple,
}


def _fields(record_type: type[Record]) -> Iterator[tuple[str, str, Callable[[str], object], bool]]:
    """Of each field: its name, its attribute's, how to read that, and whether it is required."""
    for field in msgspec.structs.fields(record_type):
        kind = get_args(field.type)[0] if isinstance(field.type, types.UnionType) else field.type
        yield field.name, field.name.replace("_", ""), _READERS[kind], field.required


_LAYOUTS = {
    record_type.__struct_config__.tag: (record_type, list(_fields(record_type)))
    for parent in Record.__subclasses__()
    for record_type in (parent, *parent.__subclasses__())
}
