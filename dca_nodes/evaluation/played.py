"""The result of `dca play`, saved as the game goes on."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import msgspec

import cams
from dca_nodes.errors import Failure, writing
from dca_nodes.files import read_json, write_atomically
from dca_nodes.games.api import Entered, Game, Snapshot, Tally
from dca_nodes.games.referee import Referee, Verdict
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer
from dca_nodes.messages import Died, Killed

VERSION = 1
RESULT = "game.json"
MAX_BYTES = 16 << 20
SAVE_SECONDS = 2.0

log = logging.getLogger(__name__)


class Level(msgspec.Struct):
    title: str
    verdict: Verdict
    seconds: float
    health: int


class Standing(msgspec.Struct):
    """One player's, by the server's own count."""

    name: str
    kills: int
    deaths: int
    score: int


class GameResult(msgspec.Struct):
    """The content of game.json."""

    version: int
    game: str
    society: str
    map: str = ""
    """The latest."""
    seconds: float = 0.0
    kills: int = 0
    deaths: int = 0
    levels: list[Level] = []
    """Those that were played to their end."""
    players: list[Standing] = []
    """With those who have left, as they last stood. Empty if the server keeps no scoreboard."""
    sides: dict[str, int] = {}
    changed: bool = False
    """Whether the society was steered, given an order or taken over, so that this is not its own result."""


def read_result(folder: Path) -> GameResult:
    return read_json(folder / RESULT, GameResult, VERSION, MAX_BYTES, "game's result", "remove it")


class GameSaver(Observer):
    """Saves now and then, and as its block ends. It must come after the observer that drives `referee`."""

    types = (Killed, Died)

    def __init__(self, folder: Path, game: Game, society: str, match: Match, referee: Referee | None) -> None:
        self._folder, self._game, self._match, self._referee = folder, game, match, referee
        self._result = GameResult(VERSION, game.name, society)
        self._last: Snapshot | None = None
        self._tallies: dict[str, Tally] = {}
        self._saved_at, self._has_warned = -math.inf, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._last:
            self._save()

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        for seen in batch:
            self._take(seen.message)
        if board := self._match.session.scoreboard():
            self._tallies.update(board.players)
            self._result.sides = dict(zip(self._game.sides, board.sides, strict=False))
        if self._last and time.monotonic() > self._saved_at + SAVE_SECONDS:
            try:
                self._save()
            except Failure as error:  # A disk that is full now may have room by the end.
                if not self._has_warned:
                    log.warning("%s. The game goes on, and tries again.", error)
                self._has_warned = True

    def _take(self, message: cams.Message) -> None:
        result = self._result
        match message:
            case Entered():
                result.map = self._referee.map.title if self._referee else message.name
            case Snapshot():
                result.seconds = round(result.seconds + self._played_until(message), 3)
                self._last = message
            case Killed():
                result.kills += 1
            case Died():
                result.deaths += 1

    def _played_until(self, now: Snapshot) -> float:
        """Since the last frame. A refereed level counts from its start, as in its verdict."""
        if self._referee and self._referee.is_waiting:
            return 0.0
        if self._last and self._last.episode == now.episode:
            return max(0.0, now.time - self._last.time)
        return now.time if self._referee else 0.0

    def _save(self) -> None:
        self._saved_at = time.monotonic()
        self._result.changed = any(seat.was_changed for seat in self._match.seats)
        self._result.players = [
            Standing(name, it.kills, it.deaths, it.score) for name, it in self._tallies.items()
        ]
        outcomes = self._referee.searches if self._referee else ()
        self._result.levels = [Level(it.title, it.verdict, it.seconds, it.health) for it in outcomes]
        with writing(self._folder, "make room, or give --out another folder", Failure):
            write_atomically(self._folder / RESULT, msgspec.json.encode(self._result))
