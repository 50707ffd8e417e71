"""The sending end of all of a node's links and taps."""

import logging
import socket
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import msgspec
import zmq
from msgspec import Raw

from cams._arrays import encode_uncopied
from cams._errors import MALFORMED
from cams._messages import Kind, Message, kind_of
from cams._wire import packets, pipes
from cams._wire.network import Network
from cams._wire.notes import Schema, schema_of
from cams._wire.packets import (
    ENDED,
    LARGE,
    MESSAGE_LIMIT,
    OWN_TYPES,
    WITHDRAWN,
    Buffer,
    Item,
    Request,
    encode,
    wire_name,
)

BACKLOG_LIMIT = 4 * MESSAGE_LIMIT
REQUEST_LIMIT = 1 << 16
_RETRY = 0.01
_LINGER = 2.0
_TCP_LINGER_MS = 200
_TAP_FOLLOWS_WITHIN = 10.0
_DONTWAIT = int(zmq.DONTWAIT)
_log = logging.getLogger("cams")
_UNENCODABLE = (TypeError, OverflowError, UnicodeError, RecursionError)

_Frame = bytes | list[Buffer]
"""A large one is in pieces. Arrays among them are the agent's own, so what has to wait is copied."""
_Item = tuple[str, Raw | list[Buffer]]
_Send = Callable[[_Frame], bool]
"""Takes a frame if it can do so at once."""


def _size_of(frame: _Frame) -> int:
    return sum(map(len, frame)) if isinstance(frame, list) else len(frame)


@cache
def _described(message_type: type) -> tuple[str, Kind]:
    return wire_name(message_type), kind_of(message_type)


class _Wants(dict[str, bool]):
    """Whether a reader takes a type, by its name on the wire."""

    def __init__(self, types: Sequence[str]) -> None:
        self._types = frozenset(types)

    def __missing__(self, name: str) -> bool:
        takes_all = "*" in self._types and not name.startswith(OWN_TYPES)
        self[name] = takes_all or not self._types.isdisjoint(name.split("/"))
        return self[name]

    def count(self, names: Iterable[str]) -> int:
        return sum(map(self.__getitem__, names))


class _Reader:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.node = request.reader.partition("/")[0]
        self.topic = packets.topic_of(request.reader)
        self.wants = _Wants(())
        self.send: _Send | None = None
        """None while it is not connected."""
        self.events = 0
        self.backlog: deque[tuple[bytes, list[str] | None]] = deque()
        """Frames that the socket could not take, each with its types if a newer one may replace it."""
        self.backlog_size = 0
        self._described: set[str] = set()

    def new_schemas(self, items: Sequence[_Item]) -> list[Item]:
        """Those of the types that this reader has not been sent before."""
        names = [name for name, _ in items if name not in self._described and name in packets.named_types]
        self._described.update(names)
        return [packets.to_item(Schema(name, schema_of(packets.named_types[name]))) for name in set(names)]


class Outlet:
    """Sends each reader its own packets, and never blocks.

    What a slow reader cannot take waits in a backlog, where new state replaces old. Readers on this host
    come through `bind`, and those on others through `socket`.
    """

    def __init__(self, network: Network, identity: str, incarnation: int) -> None:
        self.socket = network.socket(
            zmq.XPUB, xpub_verbose=1, xpub_nodrop=1, linger=_TCP_LINGER_MS, maxmsgsize=REQUEST_LIMIT
        )
        self.retained: dict[str, Item] = {}
        self.dropped = 0
        self.unsendable = ""
        """The last message that could not be encoded, and why."""
        self.on_recording: Callable[[bool], None] = lambda _: None
        """Told whether a recorder listens, whenever one comes or goes."""
        self._loop = network.loop
        self._identity = identity
        self._incarnation = incarnation
        self._serial = 0
        self._sent_at = 0.0
        self._readers: dict[str, _Reader] = {}
        self._away: dict[str, _Reader] = {}
        self._linked: Mapping[str, Sequence[str]] = {}
        self._unserved: list[_Wants] = []
        self._retrying = False
        self._warned: set[type] = set()
        self._listener: socket.socket | None = None
        self._pipes: set[pipes.Pipe] = set()
        self._loop.read(self.socket, lambda: self._take_subscription(self.socket.recv(), self._publish))

    def bind(self, endpoint: str) -> None:
        self._listener = pipes.listen(self._loop, endpoint, self._accept)

    def close(self) -> None:
        """Give the readers a moment to take what is left, and hang up."""
        give_up_at = time.monotonic() + _LINGER
        while self._is_behind(self._readers.values()) and time.monotonic() < give_up_at:
            time.sleep(_RETRY)
            for pipe in list(self._pipes):
                pipe.drain()
            self._retry()
        linked = [reader for reader in self._readers.values() if reader.node in self._linked]
        self.dropped += sum(types is None for reader in linked for _, types in reader.backlog)
        for each in [*self._pipes, self._listener]:
            if each:
                each.close()

    @property
    def is_flushed(self) -> bool:
        """Whether all that was sent to the linked receivers has left this process."""
        return not self._is_behind(each for each in self._readers.values() if each.node in self._linked)

    @property
    def serves_all(self) -> bool:
        """Whether every linked receiver is connected."""
        return not self._unserved

    @property
    def taps(self) -> list[Request]:
        return [reader.request for name, reader in self._readers.items() if name.startswith("~")]

    def link(self, receivers: Mapping[str, Sequence[str]]) -> None:
        """Name the receivers that should be there, so that events they miss are counted.

        They are sent to in this order, and taps after them. A receiver that acts at once may get the
        processor before the next has been sent anything, so the order must not be left to chance.
        """
        self._linked, ranks = receivers, {node: rank for rank, node in enumerate(receivers)}
        self._readers = dict(sorted(self._readers.items(), key=lambda it: ranks.get(it[1].node, len(ranks))))
        present = {reader.node for reader in self._readers.values()}
        self._unserved = [_Wants(types) for node, types in receivers.items() if node not in present]

    def expect(self, taps: Sequence[Request]) -> None:
        """Hold packets for the taps of a predecessor until they have followed."""
        for request in taps:
            if request.reader not in self._readers:
                reader = self._readers[request.reader] = _Reader(request)
                reader.wants = _Wants(request.types)
            if request.recording:
                self.on_recording(True)
        self._loop.after(_TAP_FOLLOWS_WITHIN, self._forget_expected)

    def send(self, tick: int | None, remaining: float, flags: int, messages: Sequence[Message]) -> None:
        """Send one packet to each reader that wants any of it. Every hop of every tick comes this way."""
        items: list[_Item] = []
        events: list[str] = []
        size, dropped = 0, self.dropped
        for message in messages:
            try:
                data = encode_uncopied(message)
            except _UNENCODABLE as error:
                self.unsendable = f"a {type(message).__name__} cannot be sent: {error}"
                self._drop(message, f"that cannot be sent: {error}")
                continue
            length = len(data) if isinstance(data, bytes) else _size_of(data)
            if (size := size + length) > MESSAGE_LIMIT:
                if length <= MESSAGE_LIMIT:
                    self.dropped = dropped
                    self._send_singly(tick, remaining, flags, messages)
                    return
                size -= length
                self._drop(message, f"of {length} bytes; the limit is {MESSAGE_LIMIT}")
                continue
            name, kind = _described(type(message))
            if isinstance(data, bytes) or length <= LARGE or kind == "retained":
                items.append(whole := (name, Raw(data if isinstance(data, bytes) else b"".join(data))))
                if kind == "retained":
                    self.retained[name] = whole
            else:
                items.append((name, data))
            if kind == "event":
                events.append(name)
        for wants in self._unserved:
            self.dropped += wants.count(events)
        self._serial, self._sent_at = self._serial + 1, time.time()
        for reader in self._readers.values():
            wants, wanted = reader.wants, []
            for item in items:
                if wants[item[0]]:
                    wanted.append(item)
            request = reader.request
            if wanted or (flags & ENDED and request.ends) or flags & WITHDRAWN or (tick and request.marks):
                count = wants.count(events) if events else 0
                reader.events += count
                self._post(reader, tick, remaining, int(flags), wanted, not count, size > LARGE)

    def _send_singly(
        self, tick: int | None, remaining: float, flags: int, messages: Sequence[Message]
    ) -> None:
        for message in messages:
            self.send(tick, remaining, flags & ~ENDED, [message])
        self.send(tick, remaining, flags, [])

    def _drop(self, message: Message, why: str) -> None:
        if type(message) not in self._warned:
            self._warned.add(type(message))
            _log.error("dropped a %s %s (`cams ps` counts any more)", type(message).__name__, why)
        self.retained.pop(wire_name(type(message)), None)
        self.dropped += 1

    def _post(
        self,
        reader: _Reader,
        tick: int | None,
        remaining: float,
        flags: int,
        items: Sequence[_Item],
        replaceable: bool,
        is_large: bool = False,
    ) -> None:
        request = reader.request
        if request.recording:
            items = [*reader.new_schemas(items), *items]
        packet: tuple[object, ...]
        packet = self._incarnation, self._serial, reader.events, tick, remaining, flags, items, self._sent_at
        if not request.stamped:
            packet = packet[:-1]
        topic = reader.topic
        frame = packets.in_pieces(topic, packet) if is_large else topic + encode(packet)
        backlog = reader.backlog
        if backlog:
            self._send_backlog(reader)  # Timers wait while a handler runs.
        if not backlog and reader.send and reader.send(frame):
            return
        types = [name for name, _ in items] if replaceable and not reader.request.lossless else None
        if backlog and types is not None and backlog[-1][1] == types:
            reader.backlog_size -= len(backlog.pop()[0])
        if reader.backlog_size > BACKLOG_LIMIT:
            return  # The reader counts the events that it has lost, from the next packet that it gets.
        backlog.append((b"".join(frame) if isinstance(frame, list) else frame, types))
        reader.backlog_size += _size_of(frame)
        self._retry_soon()

    def _is_behind(self, readers: Iterable[_Reader]) -> bool:
        stalled = [pipe.send for pipe in self._pipes if pipe.unsent]
        return any(reader.send and (reader.backlog or reader.send in stalled) for reader in readers)

    def _publish(self, frame: _Frame) -> bool:
        self._loop.touch(self.socket)
        try:
            if isinstance(frame, list):
                self.socket.send(b"".join(frame), _DONTWAIT, copy=False)
            else:
                self.socket.send(frame, _DONTWAIT)
        except zmq.Again:
            return False
        return True

    def _retry_soon(self) -> None:
        if not self._retrying:
            self._retrying = True
            self._loop.after(_RETRY, self._retry)

    def _retry(self) -> None:
        self._retrying = False
        for reader in self._readers.values():
            self._send_backlog(reader)
            if reader.backlog:
                self._retry_soon()

    def _send_backlog(self, reader: _Reader) -> None:
        while reader.backlog and reader.send and reader.send(reader.backlog[0][0]):
            reader.backlog_size -= len(reader.backlog.popleft()[0])

    def _accept(self, connection: socket.socket) -> None:
        def take(frame: Buffer) -> None:
            self._take_subscription(bytes(frame), pipe.send)

        def follow(is_open: bool) -> None:
            if not is_open:
                self._pipes.remove(pipe)
                for name in [name for name, reader in self._readers.items() if reader.send == pipe.send]:
                    self._disconnect(name)

        pipe = pipes.Pipe(self._loop, connection, b"XPUB", REQUEST_LIMIT, take, follow)
        self._pipes.add(pipe)

    def _take_subscription(self, frame: bytes, send: _Send) -> None:
        if frame.startswith(b"\1" + packets.REQUEST_MARK):
            try:
                request = msgspec.msgpack.decode(frame[2:], type=Request)
            except MALFORMED:
                self.dropped += 1
                return
            if request.sender == self._identity:
                self._welcome(request, send)
        elif frame.startswith(b"\0"):
            self._disconnect(frame[1:-1].decode(errors="replace"))
        elif not frame.startswith(b"\1"):
            self.dropped += 1
        elif (reader := self._readers.get(frame[1:-1].decode(errors="replace"))) and reader.send:
            # It has reconnected before its old connection was missed.
            self._disconnect(reader.request.reader)

    def _welcome(self, request: Request, send: _Send) -> None:
        reader = self._readers.get(request.reader) or _Reader(request)
        if (earlier := self._away.pop(reader.node, None)) and earlier.topic == reader.topic:
            reader.events = earlier.events
        self._readers[request.reader] = reader
        had, reader.wants = reader.wants, _Wants(request.types)
        reader.request, reader.send = request, send
        self.link(self._linked)
        self._serial, self._sent_at = self._serial + 1, time.time()
        for name, item in self.retained.items():
            if reader.wants[name] and not had[name]:
                self._post(reader, None, 0.0, packets.REPEATED, [item], False)
        # A node that is being replaced gets this mark too, and so knows where its successor begins.
        for each in self._readers.values():
            if each.node == reader.node:
                self._post(each, None, 0.0, packets.WELCOME if each is reader else 0, [], False)
        if request.recording:
            self.on_recording(True)

    def _disconnect(self, name: str) -> None:
        if reader := self._readers.pop(name, None):
            reader.backlog.clear()
            if reader.node in self._linked:
                self._away[reader.node] = reader
            self.link(self._linked)
            if reader.request.recording:
                self.on_recording(any(each.recording for each in self.taps))

    def _forget_expected(self) -> None:
        for name in [name for name, reader in self._readers.items() if not reader.send]:
            self._disconnect(name)
