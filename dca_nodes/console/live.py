"""The room of a running society. Its threads only watch, through taps that never hold a node up."""

import itertools
import logging
import threading
from collections.abc import Iterable
from contextlib import suppress

import cams
from dca_nodes.console.display import MIND, SHOWN, Display
from dca_nodes.console.guests import GuestRoom
from dca_nodes.console.networks import Network, network_of
from dca_nodes.console.rooms import Page, PageMessage, Room
from dca_nodes.console.steering import Roles
from dca_nodes.console.topics import Curve
from dca_nodes.errors import BadInput
from dca_nodes.games.registry import game_of
from dca_nodes.messages import Proposal
from dca_nodes.nodes.human import KeysSocket
from dca_nodes.problems import problems_of

POLL_SECONDS = 0.5
POLLS_BETWEEN_FULL_POLLS = 4
"""Logs and rules cost more than the status, and are fetched this much less often."""
LOG_LINES = 300

log = logging.getLogger(__name__)


class LiveRoom(Room):
    def __init__(self, client: cams.Client) -> None:
        super().__init__()
        self.client = client
        self.guest_room = GuestRoom(client, self.store)
        self._wanted: dict[str, list[type[cams.Message]]] = {}
        self._processes: object = None
        self._without_network: set[str] = set()
        self._closed = threading.Event()
        self._changed = threading.Event()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._poll, self._watch)]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._closed.set()
        self._changed.set()
        for thread in self._threads:
            thread.join(2 * POLL_SECONDS)  # One that waits for a dead attention is left behind.

    def refresh(self) -> None:
        """Ask for the status now."""
        self._changed.set()

    def enter(self, page: Page) -> None:
        self.refresh()

    def leave(self, page: Page) -> None:
        self.guest_room.leave(page)

    def receive(self, page: Page, message: PageMessage) -> None:
        self.guest_room.receive(page, message)

    def _poll(self) -> None:
        for turn in itertools.count():
            if self._closed.is_set() or not self.client.running:
                break
            try:
                if self.store.has_readers or self.guest_room.is_taken or not self._wanted:
                    self._post_status()
                    if self.store.has_readers and turn % POLLS_BETWEEN_FULL_POLLS == 0:
                        self.store.post(logs=self.client.logs()[-LOG_LINES:], networks=self._networks())
            except (cams.CamsError, BadInput) as error:
                log.debug("no status: %s", error)
            self._changed.wait(POLL_SECONDS)
            self._changed.clear()
        self.store.post(ended=True, logs=self.client.logs()[-LOG_LINES:])
        self.guest_room.end()

    def _post_status(self) -> None:
        status = self.client.ps()
        # A node's types are known only once it has started, so its state and process count as a change.
        processes = [(it.name, it.agent, it.host, it.state, it.pid) for it in status.nodes]
        if processes != self._processes:
            self._roles = Roles.of(self.client.society(), self.client.interfaces())
            self._game = game_of(self._roles.society, self._roles.senders)
            self._wanted = self._worth_watching((*self._game.spectator().types, *SHOWN, *MIND, KeysSocket))
            self._processes, self._without_network = processes, set()
        self.store.post(status=status, problems=problems_of(status), guide=self._roles.guide)
        self.guest_room.follow(status, self._roles)

    def _worth_watching(self, types: Iterable[type[cams.Message]]) -> dict[str, list[type[cams.Message]]]:
        """Every decider, and for each other type its first sender, since memory repeats the events."""
        wanted: dict[str, list[type[cams.Message]]] = {}
        for each in dict.fromkeys(types):
            for node in self._roles.senders(each)[: None if each is Proposal else 1]:
                wanted.setdefault(node, []).append(each)
        return wanted

    def _networks(self) -> dict[str, Network]:
        found = {}
        for node in self._roles.deciders:
            if node not in self._without_network:
                saved = self.client.state(node)
                if network := network_of(saved):
                    found[node] = network
                elif saved:
                    self._without_network.add(node)
        return found

    def _watch(self) -> None:
        curve = Curve()
        while self.client.running and not self._closed.wait(POLL_SECONDS / 5):
            if wanted := self._wanted:
                spectator, display = self._game.spectator(), Display(self._game, curve)
                with suppress(cams.CamsError), self.client.tap(wanted, lossless=False) as tap:
                    while wanted == self._wanted and not (tap.has_ended or self._closed.is_set()):
                        self._pass_on(spectator.annotate(tap.receive(POLL_SECONDS)), display)

    def _pass_on(self, batch: list[cams.Seen], display: Display) -> None:
        self.guest_room.find_socket(batch)
        if topics := display.take(batch):
            self.store.post(**topics)
            self.guest_room.show(self.store.topics if self.guest_room.is_open else {"frame": None})
