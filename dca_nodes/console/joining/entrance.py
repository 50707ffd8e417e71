"""The way into one society's match: the organiser's own seat, and one for each guest."""

import threading
from collections.abc import Callable

import msgspec

import cams
from dca_nodes.console.joining.venue import NOT_YET, Shown, Venue, venue_of
from dca_nodes.console.joining.visitor import VisitorRoom
from dca_nodes.console.player import PlayerRoom
from dca_nodes.console.rooms import TopicStore
from dca_nodes.console.steering import Roles
from dca_nodes.errors import BadInput
from dca_nodes.games.api import Game

MAX_GUESTS = 7
"""With the organiser, they fill the places that a match leaves free."""


class Entrance:
    """It reads the frames that are posted to `organiser`, and posts the topic `joining` there."""

    def __init__(self, organiser: TopicStore) -> None:
        self.own = VisitorRoom(self._open_venue, self._post)
        self._organiser = organiser
        self._guests: dict[VisitorRoom, str] = {}
        self._venue: Venue | None = None
        self._refusal = NOT_YET
        self._has_ended = False
        self._lock = threading.Lock()

    @property
    def rooms(self) -> list[VisitorRoom]:
        return [self.own, *self._guests]

    @property
    def is_visited(self) -> bool:
        return any(room.is_taken for room in self.rooms)

    def follow(self, status: cams.Status, roles: Roles, game: Game) -> None:
        frame = msgspec.json.decode(self._organiser.topics.get("frame", b"null"), type=Shown | None)
        if not self._has_ended:
            try:
                self._venue = venue_of(status.purpose, roles, game, frame)
                self._refusal = ""
            except BadInput as error:
                self._venue, self._refusal = None, str(error)
        for room in self.rooms:
            room.offer(self._venue.sides if self._venue else ())
        self._post()

    def invite(self, link_to: Callable[[PlayerRoom], str]) -> str:
        """A new guest's link."""
        room = VisitorRoom(self._open_venue, self._post)
        room.offer(self._open_venue().sides)
        link = link_to(room)
        with self._lock:
            if len(self._guests) >= MAX_GUESTS:
                raise BadInput(f"{MAX_GUESTS} guests have links, which is the limit; pass on one of those")
            self._guests = self._guests | {room: link}
        self._post()
        return link

    def close(self) -> None:
        """Everyone leaves the server."""
        self._has_ended, self._venue, self._refusal = True, None, "the match is over"
        for room in self.rooms:
            room.end()
        for room in self.rooms:
            room.await_goodbye()

    def _open_venue(self) -> Venue:
        if venue := self._venue:
            return venue
        raise BadInput(self._refusal)

    def _post(self) -> None:
        with self._lock:  # Or an older state could be posted last.
            guests = [{"link": link, "visit": room.visit} for room, link in self._guests.items()]
            self._organiser.post(joining={"refusal": self._refusal, "own": self.own.visit, "guests": guests})
