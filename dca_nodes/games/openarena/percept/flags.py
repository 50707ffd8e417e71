"""The two flags, by what every player is shown and told of them, and by what is in view."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from dca_nodes.games.openarena.percept.entities import KnownEntity
from dca_nodes.games.openarena.percept.roster import Roster, plain
from dca_nodes.games.openarena.protocol import ConfigIndex, PlayerState, Powerup
from dca_nodes.messages import Flag, Flagged, Kind, Vector
from dca_nodes.messages.sensed import FlagState

FLAG_POWERUPS = {"red": Powerup.RED_FLAG, "blue": Powerup.BLUE_FLAG}
_STATES: dict[str, FlagState] = {"0": "home", "1": "carried", "2": "dropped"}
_DEEDS: dict[str, Literal["taken", "returned", "captured"]] = {
    "got": "taken",
    "returned": "returned",
    "captured": "captured",
}
_RENAMING = " renamed to "
"""The one line that ends in words of a player's choosing."""
_DEED = re.compile(
    r"(?:(.{1,64}) (got|returned|captured) the (RED|BLUE) flag|The (RED|BLUE) flag has returned)!\n"
)


class FlagTracker(msgspec.Struct):
    states: dict[str, FlagState] = {}
    carriers: dict[str, int | None] = {}

    def update(
        self, time: float, announcements: Sequence[str], configstrings: Mapping[int, str], roster: Roster
    ) -> Iterator[Flagged]:
        codes = configstrings.get(ConfigIndex.FLAG_STATUS, "")
        if not (codes or self.states or announcements):
            return
        before = self.states
        self.states = {
            team: _STATES.get(code, "home") for team, code in zip(FLAG_POWERUPS, codes, strict=False)
        }
        for team, state in self.states.items():
            if state == "dropped" and before.get(team) == "carried":
                yield Flagged(time, team, "dropped", self.carriers.pop(team, None))
        for deed in filter(
            None, (_DEED.fullmatch(plain(text)) for text in announcements if _RENAMING not in text)
        ):
            team, players = (deed[3] or deed[4]).lower(), roster.named(deed[1]) if deed[1] else []
            event = Flagged(
                time, team, _DEEDS[deed[2] or "returned"], players[0] if len(players) == 1 else None
            )
            self.carriers[team] = event.player if event.what == "taken" else None
            yield event

    def flags(
        self, me: PlayerState, own_team: str, bases: Mapping[str, Vector], visible: Sequence[KnownEntity]
    ) -> tuple[Flag, ...]:
        """Our own side's first. None unless the game is capture the flag."""
        if not (own_team and len(self.states) == len(bases) == 2):
            return ()
        teams = sorted(bases, key=lambda team: team != own_team)
        return tuple([self._flag(team, bases[team], me, visible) for team in teams])

    def _flag(self, team: str, base: Vector, me: PlayerState, visible: Sequence[KnownEntity]) -> Flag:
        state, powerup = self.states[team], FLAG_POWERUPS[team]
        if me.powerups[powerup]:
            return Flag(team, base, "carried", me.origin, me.client)
        if state == "home":
            return Flag(team, base, state, base)
        for it in visible:
            if it.kind is Kind.GOAL and it.name == team:
                return Flag(team, base, "dropped", it.centre)
            if it.kind is Kind.PLAYER and it.state.powerups >> powerup & 1:
                self.carriers[team] = it.state.number
                return Flag(team, base, "carried", it.centre, it.state.number)
        carrier = self.carriers.get(team) if state == "carried" else None
        return Flag(team, base, state, None, None if carrier == me.client else carrier)
