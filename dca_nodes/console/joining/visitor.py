"""The seat behind one link. Its person is on the server for as long as they wish to be, and have a page."""

import logging
import re
import threading
import time
from collections.abc import Callable
from typing import Literal

import msgspec

import cams
from dca_nodes.console.joining.stay import stay
from dca_nodes.console.joining.venue import Venue
from dca_nodes.console.player import PlayerRoom, checked_name
from dca_nodes.console.rooms import Join, Leave, PageMessage
from dca_nodes.errors import BadInput, Failure

REST_SECONDS = 2.5
"""A server keeps a player's place for two seconds after they leave, and may have no other."""
GOODBYE_SECONDS = 10.0
_WHERE_SET = re.compile(r"^.*?\bnodes\.\S+: ")
"""A society's file and key, which mean nothing to a person who typed a name."""

log = logging.getLogger(__name__)


class Visit(msgspec.Struct, frozen=True):
    """The topic `visit`. With `place` and `frame`, it is all that a person who joins gets."""

    step: Literal["outside", "joining", "playing", "over"] = "outside"
    name: str = ""
    side: str = ""
    note: str = ""
    """Why they are not in the game."""
    sides: tuple[str, ...] = ()


class VisitorRoom(PlayerRoom):
    """`venue` says where to join, or raises why not. `on_change` is called after each change of `visit`."""

    def __init__(self, venue: Callable[[], Venue], on_change: Callable[[], None]) -> None:
        super().__init__(self._hear)
        self.visit = Visit()
        self._venue, self._on_change = venue, on_change
        self._wish: Join | None = None
        self._player: threading.Thread | None = None
        self._left_at, self._last_name = -REST_SECONDS, ""
        self._changed = threading.Condition()
        self.store.post(visit=self.visit)

    def offer(self, sides: tuple[str, ...]) -> None:
        self._tell(sides=sides)

    def end(self) -> None:
        """The match is over. Call `await_goodbye` if this process is about to end too."""
        with self._changed:
            self._want(None)
            self._tell(step="over", note="")

    def await_goodbye(self) -> None:
        if player := self._player:
            player.join(GOODBYE_SECONDS)

    def _hear(self, message: PageMessage | None) -> None:
        if not isinstance(message, Join | Leave | None):
            raise BadInput(f"there is nothing to {type(message).__name__.lower()} in a match")
        with self._changed:
            if self.visit.step == "over":
                return
            if not isinstance(message, Join):
                self._want(None)
                self._tell(step="outside", note="")
            elif message != self._wish and self.is_taken:  # A page may close while its word is on the way.
                self._want(message)
                self._tell(step="joining", name=message.name, side=message.side, note="")

    def _want(self, wish: Join | None) -> None:
        self._wish = wish
        self._changed.notify_all()
        if wish and not self._player:
            self._player = threading.Thread(target=self._follow_wishes, name="visitor", daemon=True)
            self._player.start()

    def _follow_wishes(self) -> None:
        while wish := self._next_wish():
            try:
                self._play(wish)
            except Exception as error:  # Whatever it is, the person must hear of it, and may try again.
                if not isinstance(error, BadInput | Failure | cams.Fatal | cams.SocietyError):
                    log.exception("a person's player failed")
                with self._changed:
                    if self._wish is wish:
                        self._wish = None
                        self._tell(step="outside", note=_WHERE_SET.sub("", str(error)) or repr(error))

    def _next_wish(self) -> Join | None:
        with self._changed:
            self._changed.wait_for(lambda: not self._wish, self._left_at + REST_SECONDS - time.monotonic())
            if not self._wish:
                self._player = None
            return self._wish

    def _play(self, wish: Join) -> None:
        def is_over(is_in: bool, obstacle: str) -> bool:
            with self._changed:
                if is_in:
                    self._left_at, self._last_name = time.monotonic(), name
                if self._wish is wish:
                    self._tell(step="playing" if is_in else "joining", note=obstacle)
                return self._wish is not wish

        venue, name = self._venue(), checked_name(wish.name)
        if name != self._last_name:  # The board may not show yet that they have left.
            venue.check_name(name)
        if wish.side not in ("", *venue.sides):
            choice = f"choose {' or '.join(venue.sides)}" if venue.sides else "it has none to choose from"
            raise BadInput(f"this match has no side {wish.side!r}; {choice}")
        stay(venue, self, name, wish.side, wish.password, is_over)

    def _tell(self, **changes: object) -> None:
        with self._changed:
            if (visit := msgspec.structs.replace(self.visit, **changes)) != self.visit:
                self.visit = visit
                self.store.post(visit=visit)
                self._on_change()
