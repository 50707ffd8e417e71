"""Lets consoles show a duel's own scores, built-in bots' too, however late they start."""

import math
import time
from collections.abc import Sequence

import msgspec

import cams
from dca_nodes.evaluation.duel.scores import Record, Scores
from dca_nodes.match.loop import Match
from dca_nodes.match.notices import post
from dca_nodes.match.seat import Observer

POST_SECONDS = 1.0


class Standing(msgspec.Struct, frozen=True):
    scores: Scores
    players: dict[str, str]
    """For the id of each society's run, its `Record.name`."""


class Poster(Observer):
    """Posts now and then, and once more as the match ends. Make it once the players are seated."""

    def __init__(self, match: Match, scores: Scores, seated: Sequence[Record]) -> None:
        seats = zip((seat.live for seat in match.seats), seated, strict=True)
        names = {live.client: record.name for live, record in seats if isinstance(live, cams.Launched)}
        self._clients, self._posted_at = list(names), -math.inf
        self._standing = Standing(scores, {client.run.id: name for client, name in names.items()})
        match.callback(self._post)

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        if time.monotonic() > self._posted_at + POST_SECONDS:
            self._post()

    def _post(self) -> None:
        self._posted_at = time.monotonic()
        for client in self._clients:
            post(client, self._standing)
