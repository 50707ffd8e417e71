"""Who is on which side, by what a player is shown: the server's rules, and everyone's skin."""

from collections.abc import Mapping
from typing import NamedTuple

from dca_nodes.games.quake2.protocol import ConfigIndex, LevelEntered

SKIN_TEAMS, MODEL_TEAMS = 64, 128
"""Bits of `dmflags`."""
_FLAG_SKINS = {"ctf_r": "red", "ctf_b": "blue"}
_PLAYER_SLOTS = ConfigIndex.GENERAL - ConfigIndex.PLAYERS


class Identity(NamedTuple):
    name: str = ""
    team: str = ""
    """Empty for a player who is on none."""


def roster_of(
    level: LevelEntered, configstrings: Mapping[int, str], rules: Mapping[str, str]
) -> dict[int, Identity]:
    """By entity number. `rules` is the server's info."""
    game = f"{level.game} {rules.get('gamename', '')}".lower()
    flags = int(text) if (text := rules.get("dmflags", "")[:10]).isdecimal() else 0

    def team(look: str) -> str:
        model, slash, skin = look.partition("/")
        if rules.get("deathmatch") == "0":
            return "co-op"
        if "opentdm" in game:  # It dresses each team alike.
            return look
        if skin in _FLAG_SKINS and ("ctf" in game or rules.get("ctf") == "1"):
            return _FLAG_SKINS[skin]
        if flags & MODEL_TEAMS:
            return model
        return (skin if slash else look) if flags & SKIN_TEAMS else ""

    roster = {}
    for entity in range(1, min(level.max_clients, _PLAYER_SLOTS) + 1):
        name, _, look = configstrings.get(ConfigIndex.PLAYERS + entity - 1, "").partition("\\")
        roster[entity] = Identity(name, team(look))
    return roster


def friends_of(
    level: LevelEntered, configstrings: Mapping[int, str], rules: Mapping[str, str]
) -> frozenset[int]:
    """The entity numbers of the other players on our side."""
    roster = roster_of(level, configstrings, rules)
    ours = roster.pop(level.entity, Identity()).team
    return frozenset(entity for entity, it in roster.items() if ours and it.team == ours)
