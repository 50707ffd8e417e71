"""A room is what a page connects to. It shows a store of topics, and receives what the page says."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import msgspec

from dca_nodes.console.networks import Network
from dca_nodes.errors import BadInput
from dca_nodes.nodes.human import Keys

PARTING_SECONDS = 2.0

Topics = dict[str, msgspec.Raw]
"""JSON values by name."""


def encoded(topics: Mapping[str, object]) -> Topics:
    return {
        name: value if isinstance(value, msgspec.Raw) else msgspec.Raw(msgspec.json.encode(value))
        for name, value in topics.items()
    }


class TopicStore:
    """The newest value of each topic. Posting never waits for a reader, and a slow reader only skips."""

    def __init__(self) -> None:
        self.topics: Topics = {}
        """Replaced, never changed, so that readers need no lock."""
        self._listeners: tuple[Callable[[], object], ...] = ()
        self._lock = threading.Condition()

    @property
    def has_readers(self) -> bool:
        return bool(self._listeners)

    def post(self, **topics: object) -> None:
        posted = encoded(topics)
        with self._lock:
            if changed := {name: value for name, value in posted.items() if self.topics.get(name) != value}:
                self.topics = self.topics | changed
                for wake in self._listeners:
                    wake()

    def close(self) -> None:
        """Post `closed`, and give the readers a moment to pass on the last of everything and leave."""
        self.post(closed=True)
        with self._lock:
            self._lock.wait_for(lambda: not self._listeners, PARTING_SECONDS)

    @contextmanager
    def read_by(self, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake`, on the poster's thread, after each change."""
        with self._lock:
            self._listeners += (wake,)
        try:
            yield
        finally:
            with self._lock:
                self._listeners = tuple(each for each in self._listeners if each is not wake)
                self._lock.notify_all()


class PageMessage(msgspec.Struct, frozen=True, tag_field="do", tag=str.lower, forbid_unknown_fields=True):
    """What a page sends on its socket."""


class Ack(PageMessage, frozen=True):
    """The page has dealt with one update, and may be sent another."""


class Press(PageMessage, frozen=True):
    keys: Keys


class Renew(PageMessage, frozen=True):
    """The tab is still there. With `takes`, it is about to take over."""

    tab: Annotated[str, msgspec.Meta(min_length=1, max_length=64)]
    takes: bool = False


class Seek(PageMessage, frozen=True):
    frame: Annotated[int, msgspec.Meta(ge=0)]


class Ready(PageMessage, frozen=True):
    """The participant wants the next level or round to begin."""


class Rate(PageMessage, frozen=True):
    opponent: str
    rating: Annotated[int, msgspec.Meta(ge=0, le=4)]


class Finish(PageMessage, frozen=True):
    """The judge's ratings of this round are final."""


class Join(PageMessage, frozen=True):
    """The person wants to be in the match, on this side. With no password, the watched bot's is used."""

    name: str
    side: str = ""
    password: str = ""


class Leave(PageMessage, frozen=True):
    """The person wants to leave the match."""


AnyPageMessage = Ack | Press | Renew | Seek | Ready | Rate | Finish | Join | Leave


@dataclass(eq=False)
class Page:
    """One open tab."""

    scripted: bool = False
    """Whether a program drives the browser. What such a page plays is never marked human."""
    tab: str = ""
    """What the page calls itself, which a reload keeps. Empty until it has said."""


class Room:
    def __init__(self) -> None:
        self.store = TopicStore()
        self.networks: Mapping[str, Network] = {}

    def enter(self, page: Page) -> None:
        pass

    def leave(self, page: Page) -> None:
        pass

    def receive(self, page: Page, message: PageMessage) -> None:
        raise BadInput(f"there is nothing to {type(message).__name__.lower()} here at the moment")
