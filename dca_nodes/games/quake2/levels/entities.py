"""The game's entities, and the short names that a level uses for them."""

from typing import NamedTuple

from dca_nodes.games.shapes import Box


class Entity(NamedTuple):
    keys: dict[str, str]
    box: Box | None = None
    """The shape of a door, lift, button or trigger."""
    texture: str = ""

    def lines(self) -> list[str]:
        return [f'"{key}" "{value}"' for key, value in self.keys.items()]


ITEMS: dict[str, tuple[str, str]] = {
    # name: (kind of feature, class of entity)
    "cd": ("goal", "key_data_cd"),
    "blue_key": ("key", "key_blue_key"),
    "red_key": ("key", "key_red_key"),
    "stimpack": ("health", "item_health_small"),
    "health": ("health", "item_health"),
    "medkit": ("health", "item_health_large"),
    "megahealth": ("health", "item_health_mega"),
    "shard": ("armour", "item_armor_shard"),
    "jacket_armour": ("armour", "item_armor_jacket"),
    "combat_armour": ("armour", "item_armor_combat"),
    "body_armour": ("armour", "item_armor_body"),
    "shotgun": ("weapon", "weapon_shotgun"),
    "super_shotgun": ("weapon", "weapon_supershotgun"),
    "machinegun": ("weapon", "weapon_machinegun"),
    "chaingun": ("weapon", "weapon_chaingun"),
    "grenade_launcher": ("weapon", "weapon_grenadelauncher"),
    "rocket_launcher": ("weapon", "weapon_rocketlauncher"),
    "hyperblaster": ("weapon", "weapon_hyperblaster"),
    "railgun": ("weapon", "weapon_railgun"),
    "bfg": ("weapon", "weapon_bfg"),
    "shells": ("ammo", "ammo_shells"),
    "bullets": ("ammo", "ammo_bullets"),
    "grenades": ("ammo", "ammo_grenades"),
    "rockets": ("ammo", "ammo_rockets"),
    "cells": ("ammo", "ammo_cells"),
    "slugs": ("ammo", "ammo_slugs"),
}

MONSTERS: dict[str, str] = {
    # All of these are a player's size.
    "guard": "monster_soldier_light",
    "soldier": "monster_soldier",
    "trooper": "monster_soldier_ss",
    "enforcer": "monster_infantry",
    "gunner": "monster_gunner",
    "berserker": "monster_berserk",
    "parasite": "monster_parasite",
}
