"""Watching the nodes of a launched society from outside."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from functools import partial

import msgspec
import zmq

from cams._attention.requests import Directory, Follow
from cams._errors import MALFORMED, CamsError
from cams._ids import id_of
from cams._live import Wanted
from cams._messages import Event, Seen
from cams._runs import Run
from cams._wire.control import HEARTBEAT, Fault
from cams._wire.feed import Feed
from cams._wire.network import Network
from cams._wire.packets import Decoders, Packet, Request

_CONNECT_WITHIN = 10.0


class RawTap:
    """Undecoded packets from some nodes, followed through swaps and moves. `*` is every node or type."""

    def __init__(
        self,
        run: Run,
        wanted: Mapping[str, Iterable[str]],
        on_packet: Callable[[str, Packet], None],
        *,
        lossless: bool,
        recording: bool = False,
        on_directory: Callable[[Directory], None] = lambda _: None,
    ) -> None:
        self.has_ended = False
        self.fault: Fault | None = None
        self._run, self._on_directory = run, on_directory
        self._wanted = {node: tuple(types) for node, types in wanted.items()}
        self._receive = lambda feed, packet: on_packet(feed.peer.node, packet)
        name = "~" + os.urandom(4).hex()
        self._request = partial(Request, name, lossless=lossless, stamped=recording, recording=recording)
        self._feeds: dict[str, Feed] = {}
        self._has_directory = False
        self._network = Network()
        self._attention = self._network.socket(zmq.DEALER, sndhwm=1)
        self._network.connect(self._attention, run.attention)
        self._network.loop.read(self._attention, self._read_directory)
        self._network.loop.every(2 * HEARTBEAT, self._follow)
        self._follow()
        give_up_at = time.monotonic() + _CONNECT_WITHIN
        while not (self.has_ended or self._is_connected() or time.monotonic() > give_up_at):
            self.turn(give_up_at)

    def turn(self, until: float) -> None:
        self._network.loop.turn(until)

    def close(self) -> None:
        self.has_ended = True
        self._network.close()

    def _is_connected(self) -> bool:
        return self._has_directory and all(feed.is_live for feed in self._feeds.values())

    def _follow(self) -> None:
        """Repeated, since attention forgets its followers when it dies."""
        self._network.send(self._attention, Follow(tuple(self._wanted)))
        if not self._run.is_running:
            self._network.loop.drain(self._attention)
            self.has_ended, self.fault = True, self.fault or self._run.ending().fault

    def _read_directory(self) -> None:
        directory = msgspec.msgpack.decode(self._attention.recv(), type=Directory)
        self._has_directory = True
        self._on_directory(directory)
        if directory.ending:
            self.has_ended, self.fault = True, directory.ending.fault
        for name in [name for name, feed in self._feeds.items() if feed.peer not in directory.peers]:
            self._feeds.pop(name).close()
        for peer in directory.peers:
            if peer.id not in self._feeds:
                request = self._request(peer.id, self._wanted.get(peer.node, self._wanted.get("*", ())))
                self._feeds[peer.id] = Feed(self._network, peer, request, self._receive, reads_ahead=True)


class ProcessTap(AbstractContextManager["ProcessTap"]):
    """The `Tap` of a launched society. Use it from one thread at a time."""

    def __init__(self, run: Run, wanted: Wanted, *, lossless: bool) -> None:
        types = {node: list(each) for node, each in wanted.items()}
        self._decoders = {node: Decoders(each) for node, each in types.items()}
        self._lossless = lossless
        self._seen: dict[object, Seen] = {}
        self.is_closed = False
        names = {node: [id_of(each) for each in listed] for node, listed in types.items()}
        self._raw_tap = RawTap(run, names, self._see, lossless=lossless)

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_ended(self) -> bool:
        return self._raw_tap.has_ended

    def receive(self, timeout: float = 0.0) -> list[Seen]:
        if self.is_closed:
            raise CamsError("this tap is closed")
        raw_tap, until = self._raw_tap, time.monotonic() + timeout
        raw_tap.turn(0.0 if self._seen or raw_tap.has_ended else until)
        while not (self._seen or raw_tap.has_ended) and time.monotonic() < until:
            raw_tap.turn(until)
        if raw_tap.fault and not self._seen:
            raise raw_tap.fault.as_error()
        seen, self._seen = self._seen, {}
        return list(seen.values())

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self._raw_tap.close()

    def _see(self, node: str, packet: Packet) -> None:
        for name, data in packet.items:
            try:
                message = self._decoders[node][name](data)
            except MALFORMED:
                continue  # The node's receivers count and log these.
            key = object() if self._lossless or isinstance(message, Event) else (node, type(message))
            self._seen.pop(key, None)
            self._seen[key] = Seen(node, packet.tick, message)
