"""One game of a judge, a confederate and a bot, on a server of its own."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from random import SystemRandom

import cams
from dca_nodes.console.botprize.ratings import Role
from dca_nodes.console.seat import Seat, sitting
from dca_nodes.errors import Failure
from dca_nodes.evaluation.roles import body_of, senders
from dca_nodes.games.quake2.campaign import Course
from dca_nodes.games.quake2.messages import View
from dca_nodes.games.quake2.server import FORCE_RESPAWN, Server
from dca_nodes.messages import Died, Killed, Terrain

ALIASES = (
    *("Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Holly", "Juniper"),
    *("Larch", "Linden", "Maple", "Oak", "Pine", "Rowan", "Willow", "Yew"),
)
ROLES: tuple[Role, ...] = ("judge", "confederate", "bot")
JOIN_PATIENCE = 120.0
POLL_SECONDS = 0.005


class CalledOff(Exception):
    """A person left, or the console is closing."""


def draw_aliases() -> dict[Role, str]:
    """Random names, in a random order of joining, so that neither name nor player number tells a role."""
    chance = SystemRandom()
    return dict(zip(chance.sample(ROLES, len(ROLES)), chance.sample(ALIASES, len(ROLES)), strict=True))


@dataclass
class _Player:
    receive: Callable[[], list[cams.Seen]]
    view: View | None = None
    score: int = 0
    surveyed: bool = False

    def catch_up(self) -> None:
        for seen in self.receive():
            match seen.message:
                case View() as view:
                    self.view = view
                case Killed():
                    self.score += 1
                case Died():
                    self.score -= 1
                case Terrain():
                    self.surveyed = True


@dataclass
class Match:
    course: Course
    seconds: float
    bot: cams.Society
    seats: dict[Role, Seat]
    aliases: dict[Role, str]
    on_start: Callable[[], None]
    is_called_off: Callable[[], bool]

    def play(self) -> dict[Role, int]:
        """Each player's kills minus deaths."""
        self._players: dict[Role, _Player] = {}
        self._shown = False
        with ExitStack() as stack:
            self._server = Server(deathmatch=True, lockstep=False, players=len(ROLES), dmflags=FORCE_RESPAWN)
            stack.enter_context(self._server).load(self.course.name, self.course.bsp)
            bot = self.bot.configure(body_of(self.bot), server=self._server.address, name=self.aliases["bot"])
            self._bot = stack.enter_context(cams.launch(bot, paused=True, strict=True))
            for role in self.aliases:
                self._join(role, stack)
            if bot.senders(Terrain):
                self._until(lambda: self._players["bot"].surveyed, JOIN_PATIENCE)
            self._start_afresh()
            judge = self._players["judge"]
            assert judge.view
            end = judge.view.time + self.seconds  # The game's clock ran while the players came back in.
            self._until(lambda: bool(judge.view and judge.view.time >= end), self.seconds + JOIN_PATIENCE)
            return {role: self._players[role].score for role in ROLES}

    def _join(self, role: Role, stack: ExitStack) -> None:
        if role == "bot":
            tap = self._bot.tap(senders(self._bot.society, View, Killed, Died, Terrain))
            player = _Player(partial(tap.receive, 0.0))
            self._bot.resume()
        else:
            person = stack.enter_context(sitting(self.seats[role], self._server.address, self.aliases[role]))
            player = _Player(lambda: person.receive(POLL_SECONDS, shown=self._shown))
        self._players[role] = player
        self._until(lambda: player.view is not None, JOIN_PATIENCE)

    def _start_afresh(self) -> None:
        """Load the map again, so that nobody has a head start and no page sees who arrived when."""
        players = self._players.values()
        earlier = {player.view.episode for player in players if player.view}
        self._server.load(self.course.name, self.course.bsp)
        self._until(lambda: all(it.view and it.view.episode not in earlier for it in players), JOIN_PATIENCE)
        for player in players:
            player.score = 0
        self._shown = True
        self.on_start()

    def _until(self, condition: Callable[[], bool], patience: float) -> None:
        give_up_at = time.monotonic() + patience
        while not condition():
            if self.is_called_off():
                raise CalledOff
            if time.monotonic() > give_up_at or not self._bot.running:
                raise Failure(f"{self.bot.name} or the game stopped answering; see `cams logs`")
            self._server.check()
            for player in self._players.values():
                player.catch_up()
            if self._players.keys() == {"bot"}:  # No person's society is there yet to do the waiting.
                time.sleep(POLL_SECONDS)
