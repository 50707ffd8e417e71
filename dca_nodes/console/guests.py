"""The seat in a running society. A take-over's lease is renewed only while its holder's tab is heard."""

import threading
import time
from contextlib import suppress

import cams
from dca_nodes.console.player import Phase, PlayerRoom
from dca_nodes.console.rooms import Page, PageMessage, Press, Renew, TopicStore
from dca_nodes.console.steering import STAND_IN, Roles
from dca_nodes.console.studies.marks import watch_only
from dca_nodes.match.notices import posted
from dca_nodes.nodes.human import KeysSocket

RENEW_SECONDS = 0.5


class GuestRoom(PlayerRoom):
    """The organiser's pages play through it too, and what they are to know of it goes to `organiser`.

    The topic `attempt` is the phase of a person on the ladder, which `dca play` posts.
    The holder of a take-over is the tab that asked for it, until another takes the controls.
    """

    def __init__(self, client: cams.Client, organiser: TopicStore) -> None:
        super().__init__()
        self.is_open = False
        """Whether there is a human node on this host."""
        self._client, self._organiser = client, organiser
        self._stand_in: str | None = None
        self._holder: Page | None = None
        self._departure = ""
        self._was_taken_over = False
        self._renewal = threading.Thread()
        self._renewed_at = 0.0
        self._lock = threading.Lock()

    def follow(self, status: cams.Status, roles: Roles) -> None:
        society, humans = roles.society, roles.senders(KeysSocket)
        self.is_open = any(society.host_of(name) == society.home for name in humans)
        if self._stand_in and not roles.stand_in:
            self._holder, self._was_taken_over = None, True
        self._stand_in = roles.stand_in
        why = "" if humans else self._why_back(status)
        note = why and f"The bot has its body back: {why}."
        people = {"nodes": humans, "reachable": self.is_open, "relieving": bool(self._stand_in)}
        people |= {"starting": status.is_starting, "note": note}
        attempt = posted(self._client, Phase)
        self._organiser.post(people=people, watch_only=watch_only(status), attempt=attempt)
        phase = Phase("guest", "playing" if self.is_open else "waiting", note=note)
        self.store.post(phase=attempt if attempt and self.is_open else phase)

    def end(self) -> None:
        attempt = posted(self._client, Phase)
        self._organiser.post(attempt=attempt)
        self.store.post(phase=Phase("guest", "done", note=attempt.note if attempt else ""))

    def leave(self, page: Page) -> None:
        if page is self._holder:
            is_guest = page in self._pages
            self._departure = "the guest left" if is_guest else "the page that had taken over was closed"
        super().leave(page)

    def receive(self, page: Page, message: PageMessage) -> None:
        if isinstance(message, Renew):
            page.tab = message.tab
            is_holders = self._holder is not None and self._holder.tab == page.tab
            holds = is_holders or (message.takes and self._stand_in is None)
        else:
            super().receive(page, message)
            holds = isinstance(message, Press) and self._stand_in is not None
        if holds:
            self._holder, self._departure = page, ""
            self._renew()

    def _why_back(self, status: cams.Status) -> str:
        """Empty if nobody is known to have taken over."""
        if (why := status.lapsed.get(STAND_IN)) is None:
            return "it was handed back" if self._was_taken_over else ""
        if "not renewed" not in why:
            return f"the human node was removed, as {why}"
        return self._departure or "nothing was heard from the page that had the controls"

    def _renew(self) -> None:
        """On a thread of its own, so that keys flow on while attention is down."""

        def ask(node: str) -> None:
            with suppress(cams.CamsError):
                self._client.renew(node)

        with self._lock:
            if time.monotonic() - self._renewed_at >= RENEW_SECONDS and not self._renewal.is_alive():
                self._renewed_at = time.monotonic()
                self._renewal = threading.Thread(target=ask, args=[self._stand_in or STAND_IN], daemon=True)
                self._renewal.start()
