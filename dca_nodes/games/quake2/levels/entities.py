"""The game's entities, and the short names that a level uses for them."""

from typing import NamedTuple

from dca_nodes.games.shapes import Box, Spot


class LevelEntity(NamedTuple):
    """An entity that is yet to be written."""

    keys: dict[str, str | int | Spot]
    box: Box | None = None
    """The shape of a door, lift, button or trigger."""
    texture: str = ""

    def lines(self) -> list[str]:
        return [f'"{key}" "{_text(value)}"' for key, value in self.keys.items()]


def _text(value: str | int | Spot) -> str:
    return " ".join(map(str, value)) if isinstance(value, tuple) else str(value)


ITEMS = {
    "cd": "key_data_cd",
    "blue_key": "key_blue_key",
    "red_key": "key_red_key",
    "stimpack": "item_health_small",
    "health": "item_health",
    "medkit": "item_health_large",
    "megahealth": "item_health_mega",
    "shard": "item_armor_shard",
    "jacket_armour": "item_armor_jacket",
    "combat_armour": "item_armor_combat",
    "body_armour": "item_armor_body",
    "shotgun": "weapon_shotgun",
    "super_shotgun": "weapon_supershotgun",
    "machinegun": "weapon_machinegun",
    "chaingun": "weapon_chaingun",
    "grenade_launcher": "weapon_grenadelauncher",
    "rocket_launcher": "weapon_rocketlauncher",
    "hyperblaster": "weapon_hyperblaster",
    "railgun": "weapon_railgun",
    "bfg": "weapon_bfg",
    "shells": "ammo_shells",
    "bullets": "ammo_bullets",
    "grenades": "ammo_grenades",
    "rockets": "ammo_rockets",
    "cells": "ammo_cells",
    "slugs": "ammo_slugs",
}

MONSTERS = {
    # All of these are a player's size.
    "guard": "monster_soldier_light",
    "soldier": "monster_soldier",
    "trooper": "monster_soldier_ss",
    "enforcer": "monster_infantry",
    "gunner": "monster_gunner",
    "berserker": "monster_berserk",
    "parasite": "monster_parasite",
}

# The start of a class name, and its kind of feature. The first that fits counts.
_KINDS = {
    "key_data_cd": "goal",
    "key_": "key",
    "item_health": "health",
    "item_armor": "armour",
    "item_": "powerup",
    "weapon_": "weapon",
    "ammo_": "ammo",
    "monster_": "monster",
}


def kind_of(classname: str) -> str:
    """Empty for anything but an item or a monster."""
    return next((kind for prefix, kind in _KINDS.items() if classname.startswith(prefix)), "")
