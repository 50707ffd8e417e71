"""What the game's weapons and items are."""

from functools import partial
from typing import NamedTuple

from dca_nodes.games.openarena.physique import PHYSIQUE as PHYSIQUE
from dca_nodes.games.sensing import Appearance
from dca_nodes.messages import Kind, Weapon

GAUNTLET = 1
"""It has no slot. The effector draws it when nothing else is loaded."""


class WeaponFacts(NamedTuple):
    """How a weapon shows in the game's messages."""

    number: int
    item: int
    """Its index in the game's list of items."""
    ammo_item: int
    ammo: str
    damage: int
    """Of one pellet, bullet or projectile."""
    projectile: str = ""


# Each is in the slot of the Quake II weapon that is used most like it, so that what is learned carries over.
WEAPONS = (
    WeaponFacts(2, 10, 19, "bullets", 7),
    WeaponFacts(11, 49, 39, "nails", 20, "nail"),
    WeaponFacts(3, 9, 18, "shells", 10),
    WeaponFacts(6, 13, 22, "lightning", 8),
    WeaponFacts(13, 51, 41, "chaingun belt", 7),
    WeaponFacts(4, 11, 20, "grenades", 100, "grenade"),
    WeaponFacts(5, 12, 23, "rockets", 100, "rocket"),
    WeaponFacts(8, 15, 21, "cells", 20, "plasma"),
    WeaponFacts(7, 14, 24, "slugs", 100),
    WeaponFacts(9, 16, 25, "bfg ammo", 100, "energy ball"),
)
SLOT_OF = {weapon.number: slot for slot, weapon in enumerate(WEAPONS)}

_weapon = partial(Weapon, muzzle_drop=0.0)
_precise = partial(_weapon, is_precise=True)
ARSENAL = (
    _precise("machine gun", 1.9, furthest=1000.0, reach=2000.0),
    _precise("nailgun", 5.0, furthest=350.0, shot_speed=1450.0, reach=700.0, interval=1.0),
    _precise("shotgun", 3.5, furthest=300.0, reach=500.0, interval=1.0),
    _precise("lightning gun", 6.0, furthest=750.0, reach=760.0),
    _precise("chaingun", 6.0, furthest=450.0, reach=1400.0),
    _weapon("grenade launcher", 0.8, nearest=200.0, furthest=400.0, shot_speed=700.0, reach=350.0),
    _weapon(
        "rocket launcher", 4.5, nearest=150.0, furthest=500.0, shot_speed=900.0, reach=800.0, blast=120.0
    ),
    _precise("plasma gun", 6.0, furthest=500.0, shot_speed=2000.0, reach=1000.0),
    _precise("railgun", 5.5, furthest=8192.0, reach=8192.0, interval=1.5),
    _weapon("bfg10k", 8.0, nearest=150.0, furthest=2000.0, shot_speed=2000.0, reach=3000.0, blast=120.0),
)
"""What a player expects of each of `WEAPONS`."""

FLAG_ITEMS = {34: "red", 35: "blue"}
# Left out, since no action uses them: the mine launcher, the grappling hook, flight and holdable items.
ITEMS = {
    1: Appearance(Kind.ARMOUR, "armor shard"),
    2: Appearance(Kind.ARMOUR, "armor"),
    3: Appearance(Kind.ARMOUR, "heavy armor"),
    4: Appearance(Kind.HEALTH, "5 health"),
    5: Appearance(Kind.HEALTH, "25 health"),
    6: Appearance(Kind.HEALTH, "50 health"),
    7: Appearance(Kind.HEALTH, "mega health"),
    28: Appearance(Kind.POWERUP, "quad damage"),
    29: Appearance(Kind.POWERUP, "battle suit"),
    30: Appearance(Kind.POWERUP, "speed"),
    31: Appearance(Kind.POWERUP, "invisibility"),
    32: Appearance(Kind.POWERUP, "regeneration"),
    **{it.item: Appearance(Kind.WEAPON, ARSENAL[slot].name, slot) for slot, it in enumerate(WEAPONS)},
    **{it.ammo_item: Appearance(Kind.AMMO, it.ammo) for it in WEAPONS},
}
"""By index in the game's list of items."""
