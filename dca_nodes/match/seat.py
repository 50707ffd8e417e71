"""One society in a match, and those who observe it."""

import time
from collections.abc import Sequence

import cams
from dca_nodes.errors import Failure
from dca_nodes.games.api import Entered, Joining, Snapshot
from dca_nodes.games.registry import game_of
from dca_nodes.match.societies import LOCKSTEP_BUDGET, senders
from dca_nodes.messages import Action, Percept

FRAME_PATIENCE = 2 * LOCKSTEP_BUDGET
JOIN_PATIENCE = 60.0
HANDSHAKE_PATIENCE = 1.0


class Stopped(Failure):
    """A society has ended while the match was going on."""


class Observer:
    """Is told what one society sends, with an `Entered` for each episode and a `Snapshot` for each frame."""

    types: tuple[type[cams.Message], ...] = ()
    """The messages that it needs besides those."""

    def prepare(self, society: cams.Society) -> cams.Society:
        """The society, set to give what this observer is for."""
        return society

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        """Called after each step, with the game seconds that the match has run."""


class Seat:
    """In lockstep, a frame is answered once the society has sent `awaited`."""

    def __init__(
        self,
        live: cams.Runner | cams.Launched,
        observers: Sequence[Observer],
        awaited: type[cams.Message] | None,
        lossless: bool,
    ) -> None:
        self.live, self.observers, self._awaited = live, observers, awaited
        self.now: Snapshot | None = None
        """The newest frame; None while the player is in no level."""
        self.tick: int | None = None
        """The tick of `now`."""
        self.batch: list[cams.Seen] = []
        """What the society sent in the last step."""
        self._relayed: dict[type, int | None] = {}
        """The ticks of the newest percept and action that have come from processes."""
        self._thinking = max(live.society.thinkers().values(), default=0.0)
        self._spectator = game_of(live.society).spectator()
        types = [*self._spectator.types, *(each for it in observers for each in it.types)]
        types += [Joining, awaited] if awaited else [Joining]
        self._tap = live.tap(senders(live.society, *types), lossless=lossless)

    @property
    def was_changed(self) -> bool:
        """Whether it has been steered or taken over, so that its play is not the society's own."""
        return isinstance(self.live, cams.Launched) and self.live.was_changed

    def receive(self, timeout: float) -> list[cams.Seen]:
        """Adds to `batch`, and returns what is new."""
        news = self._spectator.annotate(self._tap.receive(timeout))
        if not news and not self.live.running:
            raise Stopped(f"the society {self.live.society.name} stopped in the middle of the game")
        for seen in news:
            if isinstance(seen.message, Snapshot):
                self.now, self.tick = seen.message, seen.tick
            elif isinstance(seen.message, Joining | Entered):
                self.now = None
            elif isinstance(self.live, cams.Launched) and isinstance(seen.message, Percept | Action):
                self._relayed[type(seen.message)] = seen.tick
        self.batch += news
        return news

    def act(self, action: Action) -> None:
        """Answer the newest frame for a society that `senses_of` made."""
        assert isinstance(self.live, cams.Runner)
        self.live.inject("effector", action, tick=self.tick)

    def await_rest(self) -> list[cams.Seen]:
        """In lockstep, what has yet to come of the last tick. The body's word may overtake other nodes'."""
        until, rest = time.monotonic() + FRAME_PATIENCE, []
        while {*self._relayed.values()} - {self.tick} and (left := until - time.monotonic()) > 0:
            rest += self.receive(left)
        return rest

    def await_answer(self) -> bool:
        """Receive the society's answer to a step in lockstep. False if its patience ran out."""
        until = time.monotonic() + (FRAME_PATIENCE + self._thinking if self.now else HANDSHAKE_PATIENCE)
        is_joining = has_frame = has_answered = False
        while not (is_joining or (has_frame and has_answered)) and (left := until - time.monotonic()) > 0:
            for seen in self.receive(left):
                match seen.message:
                    case Snapshot():
                        has_frame = True
                    case Joining():
                        is_joining = True
                    case Entered():
                        is_joining, until = False, time.monotonic() + JOIN_PATIENCE + self._thinking
                    case message if self._awaited and isinstance(message, self._awaited):
                        has_answered = True
        return is_joining or (has_frame and has_answered)
