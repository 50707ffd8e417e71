"""One game of a tournament, as a job for a pool, and how it ended."""

import msgspec

import cams
from dca_nodes.errors import Failure
from dca_nodes.evaluation.duel.play import Duel, run_duel
from dca_nodes.evaluation.duel.scores import Scores
from dca_nodes.evaluation.lateness import Lateness
from dca_nodes.evaluation.tournament.digests import Digests, file_digests, release_digests
from dca_nodes.evaluation.tournament.terms import VERSION, Fixture, changed_files
from dca_nodes.games.api import Map
from dca_nodes.games.registry import find_game
from dca_nodes.match.lineup import Place

Player = cams.Society | int
"""A society, or the skill of a built-in bot."""


class Played(msgspec.Struct, frozen=True):
    """The content of a file in games/. It has either scores or an error."""

    version: int
    fixture: Fixture
    scores: Scores | None = None
    lateness: list[Lateness] = []
    error: str = ""


class Job(msgspec.Struct, frozen=True):
    fixture: Fixture
    game: str
    players: tuple[Player, Player]
    map: Map
    minutes: float
    release: Digests
    files: dict[str, str]
    """The digests that the players' files had when the tournament began."""

    @property
    def game_seconds(self) -> float:
        return 60 * self.minutes

    def duel(self) -> Duel:
        societies, lineup = list[cams.Society](), []
        for side, player in enumerate(self.players):
            if isinstance(player, int):
                lineup.append(Place(side, None, player))
            else:
                lineup.append(Place(side, len(societies)))
                societies.append(player)
        return Duel(find_game(self.game), societies, self.map, self.minutes, self.fixture.seed, lineup=lineup)

    def run(self) -> Played:
        self._check_unchanged()
        results = run_duel(self.duel())
        self._check_unchanged()
        if results.failure:
            raise results.failure
        return Played(VERSION, self.fixture, results.scores, results.lateness)

    def failed(self, error: str) -> Played:
        return Played(VERSION, self.fixture, error=error)

    def _check_unchanged(self) -> None:
        """Training may replace a checkpoint while the tournament runs, and a cluster has files of its own."""
        if release_digests() != self.release:
            raise Failure(
                "cams-dca is not as it was where and when the tournament began; install that version"
            )
        if changed := changed_files(self.files, file_digests(self.files)):
            raise Failure(
                f"{changed} changed after the tournament began; put it back, and play with a copy. If an"
                " agent writes it, name it in a setting of the type cams.HostPath"
            )
