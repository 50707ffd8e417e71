"""Who plays an episode, and on which side."""

from collections.abc import Sequence
from os import PathLike, fspath
from typing import Any

import cams
from dca_nodes.envs.learner import Learner
from dca_nodes.errors import BadInput
from dca_nodes.games.api import Game, Mode
from dca_nodes.match.aim import with_aim
from dca_nodes.match.lineup import Place, check_lineup, read_sides
from dca_nodes.match.loop import Match
from dca_nodes.match.players import MAX_BOTS, MAX_PLAYERS, add_builtin_bots, as_player, player_name
from dca_nodes.match.societies import in_game
from dca_nodes.match.talk import new_group, with_talk

Player = str | PathLike[str] | cams.Society
Players = Player | Sequence[Player]


def listed(given: Any) -> list[Any]:
    """One, several or none."""
    return list(given) if isinstance(given, list | tuple) else [] if given is None else [given]


class Roster:
    """In a team mode the learners and their mates face the opponents. With none, the learners split up."""

    def __init__(
        self,
        game: Game,
        mode: Mode,
        aim: str | None,
        learners: Sequence[cams.Society],
        mates: Players,
        opponents: Players,
    ) -> None:
        self.learners, self._has_teams = len(learners), mode is not Mode.DEATHMATCH
        self._societies, rivals = list(learners), listed(opponents)
        if listed(mates) and not self._has_teams:
            raise BadInput('a deathmatch has no mates; add mode="teams" or mode="ctf", or leave them out')
        self.places = [Place(0 if rivals else seat % 2, seat) for seat in range(self.learners)]
        for side, players in enumerate((listed(mates), rivals)):
            for player in players:
                self._add(player, side)
        if not self._has_teams:
            self.places = [place._replace(side=side) for side, place in enumerate(self.places)]
        elif not any(place.side for place in self.places):
            raise BadInput(f"the mode {mode} needs a second side; name some opponents")
        bots = len(self.places) - len(self._societies)
        if len(self._societies) > MAX_PLAYERS or bots > MAX_BOTS:
            raise BadInput(
                f"a game takes {MAX_PLAYERS} learners and societies and {MAX_BOTS} built-in bots, "
                f"not {len(self._societies)} and {bots}; leave some out"
            )
        check_lineup(game, self.places, mode, is_hosted=True)
        self._societies = [in_game(society, game) for society in self._societies]
        if aim is not None:
            self._societies = [with_aim(society, aim) for society in self._societies]

    def seat(self, match: Match, seed: int, learners: Sequence[Learner]) -> None:
        """Bring everyone into the level, and start the match's clock."""
        names = [player_name(number, it, self._societies) for number, it in enumerate(self.places, 1)]
        groups = new_group(), new_group()
        for (side, seat, _), name in zip(self.places, names, strict=True):
            if seat is None:
                continue
            society, team = self._societies[seat], side if self._has_teams else None
            society = as_player(society, match.session, name, seed=seed, seat=seat, side=team)
            if team is not None:
                society = with_talk(society, groups[team], listen="", peers=())
            if seat < len(learners):
                learners[seat].sit(match, society)
            else:
                match.seat(society, timed=False)
        match.join(starts=False)
        add_builtin_bots(match, self.places, names, has_teams=self._has_teams)
        match.join()

    def _add(self, player: Player, side: int) -> None:
        if isinstance(player, cams.Society):
            societies, places = [player], [Place(0, 0)]
        elif isinstance(player, str | PathLike):
            names, places = read_sides([fspath(player)])
            societies = list(map(cams.load_society, names))
        else:
            raise BadInput(f'{player!r:.80} is no player; give a society, its name or file, or "builtin:3"')
        first = len(self._societies)
        self.places += [Place(side, None if it.seat is None else first + it.seat, it.skill) for it in places]
        self._societies += societies
