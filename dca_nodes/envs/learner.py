"""A player whose choices come from outside its society."""

from collections.abc import Sequence
from typing import get_args

import cams
from dca_nodes.errors import Failure
from dca_nodes.games.api import Game
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import in_game, senses_of
from dca_nodes.messages import Action, Happening, Intent, Moved, Percept
from dca_nodes.spaces.actions import LAYER, Actions


def society_for(game: Game, actions: Actions) -> cams.Society:
    """A bare body for keys, and the planner's society for intents."""
    society = in_game(cams.load_society("planner"), game) if actions.are_intents else senses_of(game)
    return society.with_name("learner")


class Learner(Observer):
    types = (Percept, *get_args(Happening))

    now: Percept
    """The newest frame's."""

    def __init__(self, actions: Actions) -> None:
        self.events: list[Happening] = []
        """Those of the newest frame."""
        self._actions, self._is_fresh = actions, False

    def sit(self, match: Match, society: cams.Society) -> None:
        awaited = Moved if self._actions.are_intents else Percept
        self.seat = match.seat(society, self, awaited=awaited, timed=False)

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        self.events, self._is_fresh = [], False
        for seen in batch:
            if isinstance(message := seen.message, Percept):
                self.now, self._is_fresh = message, True
            elif isinstance(message, Happening):
                self.events.append(message)

    def check(self) -> None:
        if not self._is_fresh:
            raise Failure("the game server sent no frame; call reset(), and see whether the map has an exit")

    def act(self, choices: list[int]) -> None:
        """Answer the newest frame."""
        wish = self._actions.carry_out(choices, self.now)
        if isinstance(wish, Intent):
            assert isinstance(self.seat.live, cams.Runner)
            self.seat.live.inject("planner", wish, sender=LAYER)
        else:
            assert wish.move
            self.seat.act(Action(wish.move, wish.look, bool(wish.trigger), wish.weapon))
