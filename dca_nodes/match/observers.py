"""The observers that keep verdicts, scores and demos."""

from collections.abc import Sequence
from pathlib import Path

import cams
from dca_nodes.games.api import Ability, Game, Snapshot
from dca_nodes.games.referee import Referee
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import body_of
from dca_nodes.messages import Died, Killed


class Verdicts(Referee, Observer):
    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        for seen in batch:
            if isinstance(seen.message, Snapshot):
                self.follow(seen.message)


class Score(Observer):
    """The match's times of a player's kills and deaths."""

    types = (Killed, Died)

    def __init__(self) -> None:
        self.kills: list[float] = []
        self.deaths: list[float] = []

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        for seen in batch if seconds else ():  # Nothing counts until all have joined.
            if isinstance(seen.message, Killed | Died):
                (self.kills if isinstance(seen.message, Killed) else self.deaths).append(round(seconds, 3))


class Demos(Observer):
    """Has the body record each level in `folder`, if there is one. Only the body has the game's own bytes."""

    def __init__(self, game: Game, folder: Path | None) -> None:
        if folder is not None:
            game.require(Ability.DEMOS, "leave out --demos")
        self._folder = folder

    def prepare(self, society: cams.Society) -> cams.Society:
        if self._folder is None:
            return society
        folder = str(self._folder.expanduser().absolute())
        return society.configure(body_of(society), demos=folder, author=society.name)
