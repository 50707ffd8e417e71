"""The observers that keep verdicts, scores and demos."""

import math
from collections.abc import Sequence
from pathlib import Path

import cams
from dca_nodes.games.api import Ability, Game, Snapshot
from dca_nodes.games.referee import Referee
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import body_of
from dca_nodes.messages import Died, Killed, Percept


class Verdicts(Referee, Observer):
    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        for seen in batch:
            if isinstance(seen.message, Snapshot):
                self.follow(seen.message)


class Score(Observer):
    """The match's times of a player's kills and deaths, none later than `end`."""

    types: tuple[type[cams.Message], ...] = (Killed, Died)

    def __init__(self, end: float = math.inf) -> None:
        self._end = end
        self.kills: list[float] = []
        self.deaths: list[float] = []

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        for seen in batch if seconds else ():  # Nothing counts until all have joined.
            if isinstance(seen.message, Killed | Died):
                times = self.kills if isinstance(seen.message, Killed) else self.deaths
                times.append(round(min(seconds, self._end), 3))


class OwnScore(Score):
    """Also the score that the game shows the player, and the deaths that lowered it."""

    types = (Killed, Died, Percept)

    def __init__(self, end: float = math.inf) -> None:
        super().__init__(end)
        self.score = self.suicides = 0
        self._last: Percept | None = None

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        super().see(batch, seconds)
        for seen in batch:
            if isinstance(now := seen.message, Percept):
                if seconds and (last := self._last) and last.episode == now.episode:
                    self.score += now.me.score - last.me.score
                    self.suicides += last.me.alive and not now.me.alive and now.me.score < last.me.score
                self._last = now


class Demos(Observer):
    """Has the body record each level in `folder`, if there is one. Only the body has the game's own bytes."""

    def __init__(self, game: Game, folder: Path | None) -> None:
        self._game, self._folder = game, folder

    def prepare(self, society: cams.Society) -> cams.Society:
        if self._folder is None:
            return society
        if "demos" not in society.settings(body := body_of(society)):
            self._game.require(Ability.DEMOS, "leave out --demos")
        folder = str(self._folder.expanduser().absolute())
        return society.configure(body, demos=folder, author=society.name)
