"""One person's place in a game: frames go to their page, and their keys go to a human node."""

import socket
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Literal

import msgspec

import cams
from dca_nodes.console.display import SHOWN, Display
from dca_nodes.console.rooms import Page, PageMessage, Press, Room
from dca_nodes.errors import BadInput
from dca_nodes.games.api import Game
from dca_nodes.games.referee import Outcome
from dca_nodes.match.loop import Match
from dca_nodes.match.seat import Observer, Seat
from dca_nodes.match.societies import in_game, without_past
from dca_nodes.messages import Action
from dca_nodes.nodes.human import LET_GO, SILENT_SECONDS, Keys, KeysSocket

MAX_NAME_LENGTH = 40

Step = Literal["briefing", "waiting", "starting", "playing", "rating", "done", "closed"]


class Phase(msgspec.Struct, frozen=True, omit_defaults=True):
    """The topic `phase`: where a participant stands. With `place` and `frame`, it is all that they get."""

    part: Literal["guest", "ladder", "trial", "judge", "confederate"]
    step: Step
    title: str = ""
    number: int = 0
    total: int = 0
    seconds: float = 0.0
    """The time allowed."""
    note: str = ""
    ratings: dict[str, int | None] = {}
    """A judge's opponents by their names in the game, in the order of the alphabet."""


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise BadInput(
            f"{name[:60]!r} will not do as a name; use 1 to {MAX_NAME_LENGTH} printable characters"
        )
    return name


def is_play(action: Action) -> bool:
    """A page repeats its keys even when none is held, so a proposal alone shows nobody."""
    return bool(action.winners and (action.move.speed or action.trigger))


def in_words(outcome: Outcome) -> str:
    """What the player is told."""
    if outcome.verdict == "found":
        return f"You found the CD in {outcome.seconds:.1f} s, with {outcome.health} health."
    return f"{'You died' if outcome.verdict == 'died' else 'Time ran out'} after {outcome.seconds:.1f} s."


class PlayerRoom(Room):
    """`on_message` gets whatever a page says besides its keys, and None when the last page has left."""

    def __init__(self, on_message: Callable[[PageMessage | None], None] | None = None) -> None:
        super().__init__()
        self.keys_socket: KeysSocket | None = None
        self._on_message = on_message
        self._pages: set[Page] = set()
        self._driver: Page | None = None
        self._driven_at = 0.0

    @property
    def is_taken(self) -> bool:
        return bool(self._pages)

    def show(self, topics: Mapping[str, object]) -> None:
        self.store.post(**{name: topics[name] for name in ("place", "frame") if name in topics})

    def find_socket(self, batch: Sequence[cams.Seen]) -> None:
        self.keys_socket = next(
            (it.message for it in batch[::-1] if isinstance(it.message, KeysSocket)), self.keys_socket
        )

    def enter(self, page: Page) -> None:
        self._pages.add(page)

    def leave(self, page: Page) -> None:
        self._pages.discard(page)
        if page is self._driver:
            self._driver = None
            self._send(LET_GO)
        if self._on_message and not self._pages:
            self._on_message(None)

    def receive(self, page: Page, message: PageMessage) -> None:
        if isinstance(message, Press):
            self._press(page, message.keys)
        elif self._on_message:
            self._on_message(message)
        else:
            super().receive(page, message)

    def _press(self, page: Page, keys: Keys) -> None:
        now = time.monotonic()
        if self._driver not in (None, page) and now - self._driven_at < SILENT_SECONDS:
            raise BadInput("another page is playing; wait until it lets go")
        self._driver, self._driven_at = page, now
        self._send(msgspec.msgpack.encode(msgspec.structs.replace(keys, scripted=page.scripted)))

    def _send(self, datagram: bytes) -> None:
        if keys_socket := self.keys_socket:
            # A node that is busy or being replaced misses nothing that the page will not repeat.
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(datagram, socket.MSG_DONTWAIT, keys_socket.path)


class Participant(Observer):
    """Seats the society `human` in a match, for the pages of one room.

    It runs in this process, where `cams swap` cannot put a bot in it.
    """

    types = (*SHOWN, KeysSocket)

    def __init__(self, room: PlayerRoom, game: Game, *, is_shown: bool = True) -> None:
        self.is_shown = is_shown
        self._room, self._game, self._display = room, game, Display(game)

    def join(self, match: Match, name: str, *observers: Observer) -> Seat:
        match.callback(self._leave)
        society = without_past(in_game(cams.load_society("human"), self._game))
        return match.seat(society.configure("body", name=name), self, *observers)

    def see(self, batch: Sequence[cams.Seen], seconds: float) -> None:
        self._room.find_socket(batch)
        topics = self._display.take(batch)
        if self.is_shown:
            self._room.show(topics)

    def _leave(self) -> None:
        self._room.keys_socket = None
        self._room.store.post(frame=None)
