"""The room of a running society. Its threads only watch, through taps that never hold a node up."""

import itertools
import logging
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

import cams
from dca_nodes.console.counting import COUNTED, Count, server_of
from dca_nodes.console.display import MIND, SHOWN, Display
from dca_nodes.console.endings import Outcome
from dca_nodes.console.guests import GuestRoom
from dca_nodes.console.history import History
from dca_nodes.console.joining.entrance import Entrance
from dca_nodes.console.mates import REPORTED, Activity
from dca_nodes.console.networks import Network, network_of, summaries
from dca_nodes.console.rooms import Page, PageMessage, Room
from dca_nodes.console.steering import Roles
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.duel.posting import Standing
from dca_nodes.games.registry import game_of
from dca_nodes.match.notices import Result, posted
from dca_nodes.messages import Action, Proposal
from dca_nodes.nodes.human import KeysSocket
from dca_nodes.problems import problems_of

POLL_SECONDS = 0.5
POLLS_BETWEEN_FULL_POLLS = 4
"""Logs and rules are fetched this much less often than the status, and so is that while no page looks."""
RESULT_SECONDS = 3.0
"""How long after a society's end its launcher may still post the result."""
LOG_LINES = 300

log = logging.getLogger(__name__)


class LiveRoom(Room):
    def __init__(self, name: str, client: cams.Client) -> None:
        super().__init__()
        self.guest_room = GuestRoom(client, self.store)
        self.entrance, self.activity = Entrance(self.store), Activity()
        self.name, self.client, self.source = name, client, f"live/{name}/{client.run.id}"
        self.history = History(client, lambda made: self.store.post(history=made))
        self.count = Count(name, self.source)
        self.ended_at = 0.0
        """By `time.time()`. It is 0 while the society runs."""
        self.store.post(source=self.source)
        self._status: cams.Status | None = None
        self._outcome = Outcome(client)
        self._counted: dict[str, list[type[cams.Message]]] = {}
        self._posting = threading.Lock()
        """Keeps a late status or decision from following the end."""
        self._wanted: dict[str, list[type[cams.Message]]] = {}
        self._processes: object = None
        self._without_network: set[str] = set()
        self._closed = threading.Event()
        self._changed = threading.Event()
        jobs = self._poll, self._count, self._watch
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._closed.set()
        self._changed.set()
        self.entrance.close()
        for thread in self._threads:
            thread.join(2 * POLL_SECONDS)  # One that waits for a dead attention is left behind.
        if not self.client.running or posted(self.client, Result):  # Its launcher is about to stop it.
            self._end()

    def refresh(self) -> None:
        """Ask for the status now."""
        self._changed.set()

    def enter(self, page: Page) -> None:
        self.refresh()

    def leave(self, page: Page) -> None:
        self.guest_room.leave(page)

    def receive(self, page: Page, message: PageMessage) -> None:
        self.guest_room.receive(page, message)

    @property
    def _is_watched(self) -> bool:
        return self.store.has_readers or self.guest_room.is_taken or self.entrance.is_visited

    @property
    def _goes_on(self) -> bool:
        return not (self._closed.is_set() or self.ended_at)

    def _poll(self) -> None:
        for turn in itertools.count():
            if self._closed.is_set():
                return
            if not self.client.running:
                break
            is_full = turn % POLLS_BETWEEN_FULL_POLLS == 0
            try:
                if is_full or self._is_watched or not self._counted:
                    self._read_standing()
                    self._post_status()
                if is_full and self.store.has_readers and self._processes:  # Else it was found as it stopped.
                    self.networks = self._networks()
                    self.store.post(logs=self.client.logs()[-LOG_LINES:], networks=summaries(self.networks))
            except (cams.CamsError, BadInput) as error:
                log.debug("no status: %s", error)
            self._changed.wait(POLL_SECONDS)
            self._changed.clear()
        self._end()
        self._closed.wait(RESULT_SECONDS)
        self._end()

    def _end(self) -> None:
        self._read_standing()
        if not self.ended_at and (lines := self.client.logs()) and not self._is_succeeded():
            self.store.post(logs=lines[-LOG_LINES:])
        with self._posting:
            self.ended_at = self.ended_at or time.time()
            self.store.post(**self._outcome.topics(self._status))
        self.guest_room.end()
        self.entrance.close()

    def _is_succeeded(self) -> bool:
        """Whether a new run has the name, and with it the log."""
        with suppress(cams.CamsError):
            return cams.connect(self.name).run.id != self.client.run.id
        return False

    def _read_standing(self) -> None:
        self.count.standing = posted(self.client, Standing) or self.count.standing

    def _post_status(self) -> None:
        status = self.client.ps()
        if any(node.state in ("stopping", "stopped") for node in status.nodes):
            return
        self._status, self.count.ticks = status, status.ticks.total
        # A node's types are known only once it has started, so its state and process count as a change.
        processes = [(it.name, it.agent, it.host, it.state, it.pid) for it in status.nodes]
        if processes != self._processes:
            self._roles = Roles.of(self.client.society(), self.client.interfaces())
            self._game = game_of(self._roles.society, self._roles.senders)
            self._wanted = self._worth_watching((*self._game.spectator().types, *SHOWN, *MIND, KeysSocket))
            self._counted = self._worth_watching((*COUNTED, *REPORTED))
            self.count.server = server_of(self._roles, self._game)
            self._processes, self._without_network = processes, set()
            self.store.post(arbiters=self._roles.senders(Action))
        with self._posting:
            if self.ended_at:
                return
            self.store.post(status=status, problems=problems_of(status), guide=self._roles.guide)
        self.guest_room.follow(status, self._roles)
        self.entrance.follow(status, self._roles, self._game)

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
                if network := network_of(saved, self.networks.get(node)):
                    found[node] = network
                elif saved:
                    self._without_network.add(node)
        return found

    def _count(self) -> None:
        """Through a tap of its own, which no page and no change of the deciders interrupts."""
        while self._goes_on and not self._closed.wait(POLL_SECONDS / 5):
            if counted := self._counted:
                with suppress(cams.CamsError), self.client.tap(counted, lossless=False) as tap:
                    while self._counted in (counted, {}) and not (tap.has_ended or self._closed.is_set()):
                        self.count.take(batch := tap.receive(POLL_SECONDS))
                        self.activity.take(batch)

    def _watch(self) -> None:
        while self._goes_on and not self._closed.wait(POLL_SECONDS / 5):
            if self._is_watched and (wanted := self._wanted):
                spectator, display = self._game.spectator(), Display(self._game)
                with suppress(cams.CamsError), self.client.tap(wanted, lossless=False) as tap:
                    while wanted == self._wanted and self._is_watched and self._goes_on and not tap.has_ended:
                        self._pass_on(spectator.annotate(tap.receive(POLL_SECONDS)), display)

    def _pass_on(self, batch: list[cams.Seen], display: Display) -> None:
        self.guest_room.find_socket(batch)
        with self._posting:
            if (topics := display.take(batch)) and not self.ended_at:
                self.store.post(**topics)
                self.guest_room.show(self.store.topics if self.guest_room.is_open else {"frame": None})
