"""One game of a judge, a confederate and a bot, on a server of its own."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from random import SystemRandom

import cams
from dca_nodes.console.player import Participant
from dca_nodes.console.studies.botprize.ratings import Role
from dca_nodes.console.studies.seat import NOBODY, Played, StudySeat, Void
from dca_nodes.errors import Failure
from dca_nodes.games.api import Game, Hosting, Map
from dca_nodes.match.loop import Match
from dca_nodes.match.observers import Score
from dca_nodes.match.seat import Observer
from dca_nodes.match.societies import body_of
from dca_nodes.messages import Terrain

ALIASES = (
    *("Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Holly", "Juniper"),
    *("Larch", "Linden", "Maple", "Oak", "Pine", "Rowan", "Willow", "Yew"),
)
ROLES: tuple[Role, ...] = ("judge", "confederate", "bot")
JOIN_PATIENCE = 120.0


def draw_aliases() -> dict[Role, str]:
    """Random names, in a random order of joining, so that neither name nor player number tells a role."""
    random = SystemRandom()
    return dict(zip(random.sample(ROLES, len(ROLES)), random.sample(ALIASES, len(ROLES)), strict=True))


class _Survey(Observer):
    types, is_done = (Terrain,), False

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        self.is_done |= any(isinstance(seen.message, Terrain) for seen in batch)


def _require_all(absences: dict[Role, str]) -> None:
    if reasons := [f"{role}: {reason}" for role, reason in absences.items() if reason]:
        raise Void("; ".join(reasons))


def play_game(
    game: Game,
    played: Map,
    seconds: float,
    bot: cams.Society,
    rooms: dict[Role, StudySeat],
    aliases: dict[Role, str],
    on_start: Callable[[], None],
    ending: Callable[[], str],
) -> dict[Role, int]:
    """Each player's kills minus deaths. Raises `Void` unless all three played throughout, or on `ending`."""

    def check() -> None:
        if reason := ending():
            raise Void(reason)
        if any(seat.was_changed for seat in match.seats):
            raise Void("the bot was changed during the game")
        _require_all({role: room.absence() for role, room in rooms.items()})

    def play(until: Callable[[], object], patience: float = JOIN_PATIENCE) -> None:
        give_up_at = time.monotonic() + patience

        def is_over() -> object:
            check()
            if time.monotonic() > give_up_at:
                raise Failure(f"{bot.name} or the game stopped answering; see `cams logs`")
            return until()

        match.play(is_over)

    hands = {role: Played() for role in rooms}
    scores, survey = {role: Score() for role in ROLES}, _Survey()
    people = {role: Participant(room, game, is_shown=False) for role, room in rooms.items()}
    with game.host(played, Hosting(players=len(ROLES))) as session, Match(session, math.inf) as match:
        named = bot.configure(body_of(bot), name=aliases["bot"])
        purpose = "a BotPrize game"
        seats = {
            "bot": match.seat(named, scores["bot"], survey, processes=True, paused=True, purpose=purpose)
        }
        live = seats["bot"].live
        assert isinstance(live, cams.Launched)
        for role in aliases:
            if role in people:
                seats[role] = people[role].join(match, aliases[role], scores[role], hands[role])
            else:
                live.resume()
            play(partial(getattr, seats[role], "now"))
        if bot.senders(Terrain):
            play(lambda: survey.is_done)

        # A new episode, so that nobody has a head start and no page sees who arrived when.
        earlier = {seat.now.episode for seat in match.seats if seat.now}
        session.load(played)
        play(lambda: all(seat.now and seat.now.episode not in earlier for seat in match.seats))
        match.join()
        for role, person in people.items():
            person.is_shown = True
            rooms[role].start_clock()
        on_start()
        play(lambda: match.seconds >= seconds, seconds + JOIN_PATIENCE)
        _require_all(
            {
                role: it.absence(at_end=True) if hands[role].has_played else NOBODY
                for role, it in rooms.items()
            }
        )
    return {role: len(it.kills) - len(it.deaths) for role, it in scores.items()}
