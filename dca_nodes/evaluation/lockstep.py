"""Runs a game one frame at a time, as fast as its societies think and never faster."""

import re
import time
from collections.abc import Sequence

from msgspec.structs import replace

import cams
from dca_nodes.errors import Failure
from dca_nodes.evaluation.roles import body_of, senders
from dca_nodes.games.quake2.messages import Joining, Level, View
from dca_nodes.games.quake2.server import Server
from dca_nodes.messages import Moved, Terrain

BUDGET = 2.0
"""Seconds a tick for processes in lockstep. The world waits, so a busy machine should cost no answers."""
FRAME_PATIENCE = 2 * BUDGET
JOIN_PATIENCE = 60.0
HANDSHAKE_PATIENCE = 1.0
FOREVER = 1e9
_IN_THE_GAME = re.compile(r"^ *\d+ +-?\d+ +\d+ ", re.MULTILINE)
"""A line of the server's `status` with a ping, which a player who is still joining lacks."""


def for_lockstep(society: cams.Society, server: Server, *, processes: bool = False) -> cams.Society:
    """The society, set to play on a lockstep server."""
    body = body_of(society)
    society = society.configure(body, server=server.address, patience=FOREVER, action_age=0.0)
    if not processes:
        return society
    # In one process the terrain is there before the first decision. Among several it would be a race.
    if surveyors := society.senders(Terrain):
        society = replace(society, links=(*society.links, (surveyors[0], body)))
        society = society.configure(body, awaits_terrain=True)
    return society.with_budget(max(society.budget, BUDGET))


class Seat:
    """One society in a lockstep game. `also` names the message types to collect beside the body's views.

    With `waits_for=Percept`, a step ends before the move is made, which leaves the move to the caller.
    Without `views`, which are the bulk of what a seat reads, `view` and `tick` stay None.
    """

    def __init__(
        self,
        live: cams.Live,
        *also: type[cams.Message],
        waits_for: type[cams.Message] = Moved,
        views: bool = True,
    ) -> None:
        wanted = senders(live.society, Joining, Level, *[View] * views, Moved, *also)
        self._tap = live.tap(wanted)
        self._live = live
        self._waits_for = waits_for
        self.is_playing = False
        self.view: View | None = None
        """The newest view of the level that the player is in."""
        self.tick: int | None = None
        """The tick of `view`."""

    def collect(self) -> list[cams.Seen]:
        """What the society sent in answer to the last step. It gets no longer than its patience."""
        collected: list[cams.Seen] = []
        until = time.monotonic() + (FRAME_PATIENCE if self.is_playing else HANDSHAKE_PATIENCE)
        answered = False
        while not answered and (left := until - time.monotonic()) > 0:
            batch = self._tap.receive(left)
            if not batch and not self._live.running:
                raise Failure(f"the society {self._live.society.name} stopped in the middle of the game")
            collected += batch
            for seen in batch:
                message = seen.message
                if isinstance(message, View):
                    self.is_playing, self.view, self.tick = True, message, seen.tick
                elif isinstance(message, Joining):
                    self.is_playing, self.view, answered = False, None, True
                elif isinstance(message, Level):
                    self.is_playing, self.view, answered = False, None, False
                    until = time.monotonic() + JOIN_PATIENCE
                elif isinstance(message, self._waits_for):
                    answered = True
                    self.is_playing |= isinstance(message, Moved)
        return collected


def step(server: Server, seats: Sequence[Seat]) -> list[list[cams.Seen]]:
    """Run one frame and let every society answer it. Returns what each sent."""
    server.step()
    return [seat.collect() for seat in seats]


def join(server: Server, seats: Sequence[Seat]) -> list[list[cams.Seen]]:
    """Step until every society is in the game. Returns what each sent.

    Each step waits for the next word of each handshake, so the game begins at the same frame every time.
    """
    collected = [seat.collect() for seat in seats]
    until = time.monotonic() + JOIN_PATIENCE
    while not all(seat.is_playing for seat in seats):
        server.check()
        if time.monotonic() > until:
            raise Failure(f"a society did not join the game within {JOIN_PATIENCE:.0f} s; see `cams logs`")
        server.step()
        # Once this is answered the step's datagrams are all out, so each client meets them in one go.
        all_in = len(_IN_THE_GAME.findall(server.command("status"))) >= len(seats)
        for so_far, seat in zip(collected, seats, strict=True):
            so_far += seat.collect()
            if all_in and not seat.is_playing:  # A repeated word of its handshake may have come first.
                so_far += seat.collect()
    return collected
