"""All that a node process reads: its feeds, and what they bring while it may not act."""

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from cams._errors import MALFORMED
from cams._ids import id_of
from cams._messages import Event, Message, Retained
from cams._node.causal_order import CausalOrder
from cams._node.core import INBOX_LIMIT, Core
from cams._node.delays import Delays
from cams._node.lockstep import CaughtUp, Step
from cams._society.interface import input_types
from cams._wire.control import Handover, Peer, Plan
from cams._wire.feed import Feed
from cams._wire.network import Network
from cams._wire.packets import Decoders, Item, Packet, Position, Request, to_item

_log = logging.getLogger("cams")


class _Held(NamedTuple):
    sender: str
    messages: Sequence[Message]
    peer: str = ""
    packet: Packet | None = None
    """None for messages that have outlived their tick, as during a pause."""
    arrived_at: float = 0.0
    sent_at: float | None = None


class Inputs:
    def __init__(self, network: Network, core: Core, reader: str, on_change: Callable[[], None]) -> None:
        self.feeds: dict[str, Feed] = {}
        self.feedback: list[Feed] = []
        self.delays = Delays()
        self._network = network
        self._core = core
        self._order = core.order = CausalOrder(core.progress)
        self._reader = reader
        self._on_change = on_change
        self._types = input_types(type(core.agent))
        self._decoders = Decoders([*self._types, Step, CaughtUp])
        self._plan: Plan | None = None
        self._filters: dict[str, frozenset[str]] = {}
        """By sender. A program that ignores the request for stamps may ignore that for types too."""
        self._flowing = False
        self._paused = False
        self._held: deque[_Held] = deque()
        self._latest: list[_Held] = []
        """During a pause, the state of the newest tick. A gatherer may wait for it as soon as it ends."""
        self._latest_tick = 0
        self._events_held = 0
        self._read_before: dict[str, Position] = {}
        self._tick = 0
        self._lull_at = 0.0
        self._dropped = 0
        self._warned: set[str] = set()

    def follow(self, plan: Plan) -> None:
        """Open and close feeds to match `plan`."""
        for feed in [feed for feed in self.feeds.values() if feed.peer not in plan.peers]:
            feed.close()
            self._dropped += self.feeds.pop(feed.peer.id).dropped
        self._plan = plan
        inlets = {inlet.sender: inlet for inlet in plan.wiring.inlets}
        names = tuple(id_of(each) for each in self._types)
        timekeeping = (id_of(CaughtUp if self._core.agent.opens_ticks else Step),)
        self._filters = {
            name: frozenset(it.types + timekeeping) for name, it in inlets.items() if it.is_filtered
        }
        causes = {name for inlet in inlets.values() for name in inlet.follows}
        for peer in plan.peers:
            inlet = inlets[peer.node]
            taken = inlet.types if inlet.is_filtered or not inlet.types else names
            types = taken + (timekeeping if inlet.keeps_time else ())
            ends, marks = inlet.awaited or inlet.paused, peer.node in causes or inlet.paused
            request = Request(self._reader, peer.id, types, ends, stamped=True, marks=marks)
            if peer.id in self.feeds:
                self.feeds[peer.id].ask(request)
            else:
                self.feeds[peer.id] = Feed(self._network, peer, request, self._on_packet, self._rewire)
        self.feedback = [feed for feed in self.feeds.values() if inlets[feed.peer.node].is_feedback]
        self._rewire()

    def put_off_feedback(self, now: float) -> None:
        """After work on a new tick, and until the lull, read feedback only with some other input."""
        if (tick := self._core.last_tick) != self._tick:
            self._tick, self._lull_at = tick, now + self._core.wiring.lull
        if now < self._lull_at:
            for feed in self.feedback:
                feed.put_off(self._lull_at)

    def hold(self, *, paused: bool = False) -> None:
        """Keep what arrives for later; during a pause, only events, retained messages and one tick."""
        self._flowing, self._paused = False, paused

    def flow(self) -> None:
        self._flowing, self._events_held = True, 0
        while self._held:
            self._deliver(*self._held.popleft())
        latest, self._latest = self._latest, []
        if latest and time.monotonic() - latest[0].arrived_at < self._core.wiring.deadline:
            for held in latest:
                self._deliver(*held)

    def has_read(self, positions: dict[str, Position]) -> bool:
        return all(
            feed.position >= positions[name]
            for name, feed in self.feeds.items()
            if name in positions and feed.is_live
        )

    def waiting_events(self) -> list[tuple[str, Message, float | None]]:
        """Those that have been read and not handled, each with its sender and when it was sent."""
        held = [(each.sender, it, each.sent_at) for each in self._held for it in each.messages]
        return self._core.waiting_events() + [each for each in held if isinstance(each[1], Event)]

    def hand_over(self, handover: Handover) -> None:
        """Fill in how far each peer has been read, and the events read but not handled."""
        events = self.waiting_events()
        handover.read = {name: feed.position for name, feed in self.feeds.items()}
        handover.unhandled = [(sender, to_item(event)) for sender, event, _ in events]
        handover.sent_at = [sent_at for _, _, sent_at in events]

    def take_over(self, handover: Handover) -> None:
        self._read_before = handover.read or {}
        self._core.progress.ended.update(handover.ended)
        read: list[_Held] = []
        unread: list[_Held] = []
        for held in self._held:
            (read if held.packet and self._was_read(held.peer, held.packet) else unread).append(held)
        self._held = deque(
            _Held(held.sender, _retained(held.messages), sent_at=held.sent_at) for held in read
        )
        for (sender, item), sent_at in zip(
            handover.unhandled, chain(handover.sent_at, repeat(None)), strict=False
        ):
            self._held.append(_Held(sender, self._decode(sender, [item]), sent_at=sent_at))
        self._held += unread
        self._events_held = len(self.waiting_events())

    def take_dropped(self) -> int:
        dropped, self._dropped = self._dropped, 0
        for feed in self.feeds.values():
            dropped, feed.dropped = dropped + feed.dropped, 0
        return dropped

    def _rewire(self) -> None:
        if self._plan:
            live = {feed.peer.node for feed in self.feeds.values() if feed.is_live}
            wiring = self._plan.wiring
            absent = frozenset(inlet.sender for inlet in wiring.inlets) - live
            self._core.rewire(wiring, absent)
            self._order.rewire(wiring, absent)
            self._on_change()

    def _on_packet(self, feed: Feed, packet: Packet) -> None:
        peer = feed.peer
        if packet.sent_at is not None:
            self.delays.note(peer.id, packet.sent_at, time.time())
        elif only := self._filters.get(peer.node):
            packet.items = [item for item in packet.items if not only.isdisjoint(item[0].split("/"))]
        messages = self._decode(peer.node, packet.items)
        if witness := self._core.witness:
            witness.arrived(peer.node, packet, messages)
        if packet.events != feed.events:
            feed.count_events(packet, sum(isinstance(each, Event) for each in messages))
        if self._flowing and not self._read_before:
            self._core.receive(
                peer.node, packet.tick, packet.remaining, packet.flags, messages, None, packet.sent_at
            )
        elif self._flowing:
            self._deliver(peer.node, messages, peer.id, packet, None, packet.sent_at)
        else:
            self._keep(peer, packet, messages)

    def _keep(self, peer: Peer, packet: Packet, messages: list[Message]) -> None:
        events = sum(isinstance(each, Event) for each in messages)
        if self._events_held + events > INBOX_LIMIT:
            self._dropped += events
            messages = [each for each in messages if not isinstance(each, Event)]
        else:
            self._events_held += events
        if (not self._paused and len(self._held) < INBOX_LIMIT) or self._was_read(peer.id, packet):
            self._held.append(_Held(peer.node, messages, peer.id, packet, time.monotonic(), packet.sent_at))
            return
        if lasting := [each for each in messages if isinstance(each, Event | Retained)]:
            self._held.append(_Held(peer.node, lasting, sent_at=packet.sent_at))
        if (
            self._paused
            and packet.tick
            and packet.tick >= self._latest_tick
            and not self._core.agent.opens_ticks
        ):
            if packet.tick > self._latest_tick:
                self._latest, self._latest_tick = [], packet.tick
            state = [each for each in messages if not isinstance(each, Event | Retained)]
            self._latest.append(_Held(peer.node, state, peer.id, packet, time.monotonic(), packet.sent_at))

    def _deliver(
        self,
        sender: str,
        messages: Sequence[Message],
        peer: str,
        packet: Packet | None,
        at: float | None,
        sent_at: float | None,
    ) -> None:
        if packet is None:
            self._core.receive(sender, None, 0.0, False, messages, None, sent_at)
        elif self._read_before and self._was_read(peer, packet):
            self._core.receive(sender, None, 0.0, False, _retained(messages), None, sent_at)
        else:
            self._core.receive(sender, packet.tick, packet.remaining, packet.flags, messages, at, sent_at)

    def _was_read(self, peer: str, packet: Packet) -> bool:
        """Whether the predecessor dealt with this packet. Its retained messages are still news here."""
        return (packet.incarnation, packet.serial) <= self._read_before.get(peer, (-1, 0))

    def _decode(self, sender: str, items: list[Item]) -> list[Message]:
        messages = []
        for name, data in items:
            try:
                messages.append(self._decoders[name](data))
            except MALFORMED as error:
                self._dropped += 1
                if sender not in self._warned:
                    self._warned.add(sender)
                    _log.warning("dropped a malformed %.80s from %s: %s", name, sender, error)
        return messages


def _retained(messages: Sequence[Message]) -> list[Message]:
    return [each for each in messages if isinstance(each, Retained)]
