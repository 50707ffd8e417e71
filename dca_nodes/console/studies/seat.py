"""A person's seat in a study. An attempt belongs to the one page that began it, and needs someone there."""

import time
from collections.abc import Callable, Sequence

import cams
from dca_nodes.console.player import Phase, PlayerRoom, is_play
from dca_nodes.console.rooms import Page, PageMessage, Press
from dca_nodes.errors import BadInput
from dca_nodes.match.seat import Observer
from dca_nodes.messages import Action
from dca_nodes.nodes.human import Keys

MAX_SILENT_SECONDS = 15.0
"""A page that has the controls repeats its keys, even when none is held."""
LAST_SILENT_SECONDS = 3.0
"""A page that has been silent for longer when the end comes did not play to the end."""
MAX_IDLE_SECONDS = 30.0

CLOSED = "the page was closed"
SILENT = "the page fell silent or let go of the controls"
NOBODY = "nobody was at the controls"

Listener = Callable[[Page, PageMessage | None], None]
"""Gets whatever a page says besides its keys, and None when it leaves."""


class Void(Exception):
    """The attempt or game counts for nothing, and is offered again. The text says why."""


class Played(Observer):
    types, has_played = (Action,), False

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        self.has_played |= any(isinstance(it.message, Action) and is_play(it.message) for it in batch)


class StudySeat(PlayerRoom):
    """It outlasts the study's being cancelled, changed and resumed, and so does its link."""

    def __init__(self) -> None:
        super().__init__()
        self.player: Page | None = None
        """The page that is ready or playing. Any other only watches."""
        self._has_left = False
        self._keys: Keys | None = None
        self._heard_at = self._moved_at = 0.0
        self.listener: Listener | None = None
        self.close()

    def close(self) -> None:
        self.listener = self.player = None
        self.store.post(phase=Phase("guest", "closed"))

    def give_to(self, page: Page) -> None:
        self.player, self._has_left = page, False
        self._heard_at = self._moved_at = 0.0

    def start_clock(self) -> None:
        """From now on there is a game to play."""
        self._heard_at = self._moved_at = time.monotonic()

    def absence(self, *, at_end: bool = False) -> str:
        """Why the player is not playing, if they are not."""
        now = time.monotonic()
        if self._has_left:
            return CLOSED
        if not self._moved_at:
            return ""
        if now - self._heard_at > (LAST_SILENT_SECONDS if at_end else MAX_SILENT_SECONDS):
            return SILENT
        return NOBODY if now - self._moved_at > MAX_IDLE_SECONDS else ""

    def leave(self, page: Page) -> None:
        super().leave(page)
        self._has_left |= page is self.player
        if listener := self.listener:
            listener(page, None)

    def receive(self, page: Page, message: PageMessage) -> None:
        if not isinstance(message, Press):
            if not (listener := self.listener):
                raise BadInput("this study is closed")
            listener(page, message)
        elif page is self.player:
            self._hear(message.keys)
            super().receive(page, message)
        elif self.player:
            raise BadInput("another page is playing, so this one can only watch")

    def _hear(self, keys: Keys) -> None:
        self._heard_at = time.monotonic()
        if self._moved_at and (keys != self._keys or keys.forward or keys.left or keys.rise or keys.fire):
            self._moved_at = self._heard_at
        self._keys = keys
