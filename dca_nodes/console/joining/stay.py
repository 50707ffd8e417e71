"""One person's stay on a server, from the handshake until they leave."""

import math
from collections.abc import Callable, Mapping

import cams
from dca_nodes.console.joining.venue import Venue
from dca_nodes.console.player import Participant, PlayerRoom
from dca_nodes.games.api import Remote
from dca_nodes.match.compiling import compile_once
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer, Seat
from dca_nodes.match.societies import body_of


class _OwnAim(Observer):
    def prepare(self, society: cams.Society) -> cams.Society:
        for node in society.nodes:
            if "spares_friends" in society.settings(node):
                society = society.configure(node, spares_friends=False)
        return society


def stay(
    venue: Venue, room: PlayerRoom, name: str, side: str, password: str, is_over: Callable[[bool, str], bool]
) -> None:
    """Play until `is_over`, which is told whether the person is in the level, and what keeps them out.

    Raises the server's refusal, or its reason for dropping the player.
    """
    game, body = venue.game, venue.body
    remote = Remote(str(body.get("server", "")), password or str(body.get("password", "")))
    compile_once(game)
    with game.connect(remote) as session, Match(session, math.inf) as match:
        session.settings |= _maps(body) | (session.side_settings(game.sides.index(side)) if side else {})
        seat = Participant(room, game).join(match, name, _OwnAim())
        match.play(lambda: is_over(seat.now is not None, _obstacle(seat)))


def _maps(body: Mapping[str, object]) -> dict[str, object]:
    return {"maps": body["maps"]} if body.get("maps") else {}


def _obstacle(seat: Seat) -> str:
    if seat.now or not isinstance(seat.live, cams.Runner):
        return ""
    status: str = seat.live.agent(body_of(seat.live.society)).status
    return status if status.startswith("cannot play") else ""
