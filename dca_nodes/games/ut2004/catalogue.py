"""UT2004's weapons and items by class name. It says what they are called, not what they are good for."""

from typing import NamedTuple

from dca_nodes.messages import Kind


class Weapon(NamedTuple):
    name: str
    weapon_class: str
    ammo_pickup: str
    damage: str  # how the names of its damage types go on after "DamType"


WEAPONS = (
    Weapon("shield gun", "shieldgun", "", "shield"),
    Weapon("assault rifle", "assaultrifle", "assaultammopickup", "assault"),
    Weapon("bio rifle", "biorifle", "bioammopickup", "bio"),
    Weapon("shock rifle", "shockrifle", "shockammopickup", "shock"),
    Weapon("link gun", "linkgun", "linkammopickup", "link"),
    Weapon("minigun", "minigun", "minigunammopickup", "minigun"),
    Weapon("flak cannon", "flakcannon", "flakammopickup", "flak"),
    Weapon("rocket launcher", "rocketlauncher", "rocketammopickup", "rocket"),
    Weapon("lightning gun", "sniperrifle", "sniperammopickup", "sniper"),
    Weapon("sniper rifle", "classicsniperrifle", "classicsniperammopickup", "classic"),
)
"""In the order of their slots."""


class Look(NamedTuple):
    kind: Kind
    name: str
    slot: int | None = None  # of the weapon, or of the weapon that ammunition is for


_LOOKS = {
    "healthpack": Look(Kind.HEALTH, "health pack"),
    "minihealthpack": Look(Kind.HEALTH, "health vial"),
    "superhealthpack": Look(Kind.HEALTH, "keg of health"),
    "shieldpack": Look(Kind.ARMOUR, "shield pack"),
    "supershieldpack": Look(Kind.ARMOUR, "super shield pack"),
    "adrenalinepickup": Look(Kind.POWERUP, "adrenaline"),
    "udamagepack": Look(Kind.POWERUP, "double damage"),
    "grenadeammopickup": Look(Kind.AMMO, "grenades"),
    "redeemerpickup": Look(Kind.WEAPON, "redeemer"),
    "painterpickup": Look(Kind.WEAPON, "ion painter"),
    **{f"{it.weapon_class}pickup": Look(Kind.WEAPON, it.name, slot) for slot, it in enumerate(WEAPONS)},
    **{it.ammo_pickup: Look(Kind.AMMO, f"{it.name} ammo", slot) for slot, it in enumerate(WEAPONS) if slot},
}
_SLOTS = {weapon.weapon_class: slot for slot, weapon in enumerate(WEAPONS)}


def bare(class_name: str) -> str:
    """A class's name without its package and its capitals."""
    return class_name.rpartition(".")[2].lower()


def look_of(pickup_class: str) -> Look | None:
    return _LOOKS.get(bare(pickup_class))


def slot_of(weapon_class: str) -> int | None:
    return _SLOTS.get(bare(weapon_class))


def slot_of_damage(damage_type: str) -> int | None:
    name = bare(damage_type).removeprefix("damtype")
    return next((slot for slot, weapon in enumerate(WEAPONS) if name.startswith(weapon.damage)), None)
