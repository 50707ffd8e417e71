"""Where a watched society plays, and whether a person may join it there."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import msgspec

from dca_nodes.console.steering import Roles
from dca_nodes.errors import BadInput
from dca_nodes.games.address import parse_address
from dca_nodes.games.api import Ability, Board, Game
from dca_nodes.messages import Moved, Player

NOT_YET = "the society is not in a game yet"


class Shown(msgspec.Struct):
    """What matters here of the society's topic `frame`."""

    me: Player
    board: Board | None = None


class Venue(NamedTuple):
    game: Game
    body: Mapping[str, object]
    """The settings of the society's body, which name the server."""
    board: Board
    sides: tuple[str, ...]
    """Those that a person can choose from. Empty if the game has none, or its server decides."""

    def check_name(self, name: str) -> None:
        if not name[0].isalpha():  # A duel knows its own players by the numbers that theirs begin with.
            raise BadInput(f"{name!r} will not do as a name; begin it with a letter")
        if any(it.name.casefold() == name.casefold() for it in self.board.players):
            raise BadInput(f"there is a player named {name} already; choose another name")


def venue_of(purpose: str, roles: Roles, game: Game, frame: Shown | None) -> Venue:
    """Raises `BadInput` with the reason if nobody may join."""
    society, bodies = roles.society, roles.senders(Moved)
    if not bodies:
        raise BadInput(NOT_YET)
    if not game.name:
        raise BadInput(f"the game that {society.name} plays is not installed here")
    body = society.nodes[bodies[0]].config
    if body.get("lockstep"):
        raise BadInput("this match runs in lockstep, with no regard to the clock; start one in real time")
    if purpose:
        raise BadInput(f"this is {purpose}, and its result is kept; start a match with dca play")
    if frame is None:
        raise BadInput(NOT_YET)
    board = frame.board or Board()
    if board.places == 1:
        raise BadInput("this game is for one player; start a deathmatch, or take over the bot")
    server = str(body.get("server", ""))
    if not server and Ability.HOST in game.abilities:
        raise BadInput("its body runs a server of its own, with no free place; start a match with dca play")
    if (host := society.host_of(bodies[0])) != society.home and _is_loopback(server, game):
        raise BadInput(
            f"its server is known only on the host {host}; give the body an address that all reach"
        )
    return Venue(game, body, board, _sides(game, board, frame.me.team))


def _sides(game: Game, board: Board, team: str) -> tuple[str, ...]:
    """The first two, and any other that has a player. Another's server may name its teams otherwise."""
    if Ability.TEAMS not in game.abilities or team not in game.sides:
        return ()
    in_play = {*game.sides[:2], team, *(it.team for it in board.players)}
    return tuple(side for side in game.sides if side in in_play)


def _is_loopback(server: str, game: Game) -> bool:
    host = parse_address(server or "localhost", game.port).host
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"
