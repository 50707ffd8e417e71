"""The built-in bots of `dca play` and `dca server`."""

from typing import NamedTuple

from dca_nodes.errors import BadInput
from dca_nodes.games.api import USUAL_SKILL, Ability, Game, Mode, Session


class Bots(NamedTuple):
    game: Game
    number: int
    skill: int

    @classmethod
    def chosen(cls, game: Game, number: int, skill: int | None) -> "Bots":
        if number or skill is not None:
            game.require(Ability.BOTS, "leave out --bots and --skill, or choose another --game")
        if skill is not None:
            game.check_skill(skill)
            if not number:
                raise BadInput("--skill is for built-in bots; add --bots N")
        return cls(game, number, USUAL_SKILL if skill is None else skill)

    def add(self, session: Session, mode: Mode, first_side: int = 0) -> None:
        """In a team mode they go to each side in turn."""
        if self.number and not self.game.skills:
            session.add_bots(self.number)
            return
        for turn in range(first_side, first_side + self.number):
            session.add_bot(self.skill, None if mode is Mode.DEATHMATCH else turn % len(self.game.sides))
