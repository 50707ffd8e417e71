"""What the team-mates that this console watches are doing. It goes only to the organiser's page."""

from collections.abc import Iterable

import msgspec

import cams
from dca_nodes.messages import Action, Percept, Player

REPORTED: tuple[type[cams.Message], ...] = (Percept, Action)


class Doing(msgspec.Struct, frozen=True):
    """One of the topic `mates`."""

    id: int | None
    name: str
    doing: str
    """The kind of its intent, or else its own goal."""


class Activity:
    """Follows one society."""

    def __init__(self) -> None:
        self._me: Player | None = None
        self._action = Action()

    def take(self, batch: Iterable[cams.Seen]) -> None:
        for seen in batch:
            if isinstance(seen.message, Percept):
                self._me = seen.message.me
            elif isinstance(seen.message, Action):
                self._action = seen.message

    def mates_among(self, others: Iterable["Activity"]) -> list[Doing]:
        """`others` play on the same server."""
        team = self._me and self._me.team
        return [
            Doing(me.id, me.name, it._doing if me.alive else "dead")
            for it in others
            if it is not self and (me := it._me) and team and me.team == team
        ]

    @property
    def _doing(self) -> str:
        action = self._action
        return action.intent.kind if action.intent else action.layer
