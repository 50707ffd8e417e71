"""Who plays, and on which side: what the scoreboard shows."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from dca_nodes.games.openarena.protocol import ConfigIndex, parse_info

MAX_CLIENTS = 64
_TEAMS = {"1": "red", "2": "blue"}
_COLOUR = re.compile(r"\^[^^]")


class Entry(NamedTuple):
    name: str = ""
    team: str = ""


def plain(text: str) -> str:
    """Without the codes that colour it."""
    return _COLOUR.sub("", text)


class Roster(dict[int, Entry]):
    """By client number, which is also the number of a player's entity."""

    def __init__(self, configstrings: Mapping[int, str]) -> None:
        for client in range(MAX_CLIENTS):
            if info := parse_info(configstrings.get(ConfigIndex.PLAYERS + client, "")):
                self[client] = Entry(plain(info.get("n", "")), _TEAMS.get(info.get("t", ""), ""))

    def __missing__(self, client: int) -> Entry:
        return Entry()

    def are_friends(self, one: int, other: int) -> bool:
        return self[one].team == self[other].team != ""

    def side_of(self, client: int) -> set[int]:
        """The client and its friends; nobody in a game without sides."""
        team = self[client].team
        return {other for other, entry in self.items() if entry.team == team} if team else set()

    def named(self, name: str) -> list[int]:
        return [client for client, entry in self.items() if entry.name == name]
