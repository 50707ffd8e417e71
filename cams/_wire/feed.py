"""The receiving end of one link."""

from collections.abc import Callable

import zmq

from cams._wire.control import Peer
from cams._wire.network import Network
from cams._wire.packets import (
    MALFORMED,
    REQUEST_MARK,
    WELCOME,
    Packet,
    Position,
    Request,
    decode_packet,
    encode,
    topic_of,
)

_REOPEN_AFTER = 0.5
_LAST_BURSTS = 100
_EVENTS = zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED


class Feed:
    """Packets from one peer. It reconnects by itself, and calls `on_change` when `is_live` may differ."""

    def __init__(
        self,
        network: Network,
        peer: Peer,
        request: Request,
        on_packet: Callable[["Feed", Packet], None],
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.peer = peer
        self.welcome: Position | None = None
        self.position: Position = (-1, 0)
        self.dropped = 0
        """Events lost on the way, and frames that made no sense."""
        self._network = network
        self._request = request
        self._on_packet = on_packet
        self._on_change = on_change
        self._topic = topic_of(request.reader)
        self.events = 0
        self._disconnections = 0
        self._open()

    @property
    def is_live(self) -> bool:
        return self._connected and self.welcome is not None

    def ask(self, request: Request) -> None:
        """Change what is asked for, without losing a packet."""
        if request != self._request:
            self._socket.unsubscribe(REQUEST_MARK + encode(self._request))
            self._socket.subscribe(REQUEST_MARK + encode(request))
            self._network.loop.touch(self._socket)
            self._request = request

    def count_events(self, packet: Packet, arrived: int) -> None:
        """Compare the events that arrived in a packet with the sender's own count."""
        self.dropped += max(0, packet.events - self.events - arrived)
        self.events = packet.events

    def drain(self) -> None:
        """Read all that has arrived, as is due before closing."""
        for _ in range(_LAST_BURSTS):
            if not self._network.loop.drain(self._socket):
                break

    def close(self) -> None:
        self._disconnections += 1
        self._socket.disable_monitor()
        self._network.loop.discard(self._monitor)
        self._network.loop.discard(self._socket)

    def _open(self) -> None:
        self._connected = False
        self._socket = self._network.socket(zmq.SUB)
        self._monitor = self._network.monitor(self._socket, _EVENTS, self._on_event)
        self._socket.subscribe(self._topic)
        self._socket.subscribe(REQUEST_MARK + encode(self._request))
        self._network.connect(self._socket, self.peer.endpoint, self.peer.key)
        self._network.loop.read(self._socket, self._read)

    def _read(self) -> None:
        try:
            packet = decode_packet(self._socket.recv()[len(self._topic) :])
        except MALFORMED:
            self.dropped += 1
            return
        if packet.incarnation != self.position[0]:
            self.events = 0
        self.position = (packet.incarnation, packet.serial)
        if packet.flags & WELCOME:
            self.welcome = self.position
            self._on_change()
        self._on_packet(self, packet)

    def _on_event(self, event: int) -> None:
        self._connected = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
        if not self._connected:
            self._disconnections += 1
            count = self._disconnections
            self._network.loop.after(_REOPEN_AFTER, lambda: self._reopen_if_still(count))
        self._on_change()

    def _reopen_if_still(self, disconnections: int) -> None:
        """ZeroMQ never retries after a refusal or an oversized frame."""
        if not self._connected and disconnections == self._disconnections:
            self.drain()
            self.close()
            self._open()
