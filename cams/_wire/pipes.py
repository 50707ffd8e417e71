"""ZeroMQ connections within a host, read and written by the loop's own thread."""

import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from cams._wire.loop import Loop
from cams._wire.zmtp import NotZmtp, Unframer, framed, opening

_CHUNK = 1 << 16
_BURST = 64
_KERNEL_BUFFER = 2 << 20
"""Granted only as far as `net.core.wmem_max` allows."""
_NO_SIGNAL = int(socket.MSG_NOSIGNAL)


class Pipe:
    """One connection. It calls `on_change` when the handshake is done, and again when the peer has gone."""

    def __init__(
        self,
        loop: Loop,
        connection: socket.socket,
        socket_type: bytes,
        limit: int,
        on_message: Callable[[bytes], None],
        on_change: Callable[[bool], None],
    ) -> None:
        self.is_open = False
        self.unsent = memoryview(b"")
        self._loop = loop
        self._connection = connection
        self._unframer = Unframer(limit)
        self._on_message = on_message
        self._on_change = on_change
        connection.setblocking(False)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _KERNEL_BUFFER)
        loop.watch(connection.fileno(), self.drain)
        self._write(opening(socket_type))

    def send(self, message: bytes) -> bool:
        """Take a message, unless part of an earlier one is still waiting."""
        if self.unsent:
            self._write(self.unsent)  # A sender in a long handler does not turn its loop.
            if self.unsent:
                return False
        self._write(framed(message))
        return True

    def drain(self) -> bool:
        """Write what waits, and read up to a limit so that a flood starves no one. True if more may wait."""
        if self.unsent:
            self._write(self.unsent)
        for _ in range(_BURST):
            try:
                data = self._connection.recv(_CHUNK)
                messages = self._unframer.take(data)
            except BlockingIOError:
                return False
            except (OSError, NotZmtp):
                data = b""
            if not data:
                if self._connection.fileno() >= 0:
                    self.close()
                    self._on_change(False)
                return False
            if not self.is_open and self._unframer.is_ready:
                self.is_open = True
                self._on_change(True)
            for message in messages:
                self._on_message(message)
            if len(data) < _CHUNK:
                return False
        return True

    def close(self) -> None:
        self.is_open, self.unsent = False, memoryview(b"")
        self._loop.unwatch(self._connection.fileno())
        self._connection.close()

    def _write(self, data: bytes | memoryview) -> None:
        try:
            sent = self._connection.send(data, _NO_SIGNAL)
        except BlockingIOError:
            sent = 0
        except ConnectionError:  # The peer has gone, which the next read finds out.
            sent = len(data)
        if self.unsent or sent < len(data):
            self.unsent = memoryview(data)[sent:]
            self._loop.watch_for_room(self._connection.fileno(), bool(self.unsent))


def dial(endpoint: str) -> socket.socket | None:
    """A connection to an `ipc://` endpoint, if something listens there."""
    with suppress(OSError), _unix_socket() as connection:
        connection.connect(endpoint.removeprefix("ipc://"))
        return socket.socket(fileno=connection.detach())
    return None


def listen(loop: Loop, endpoint: str, on_connection: Callable[[socket.socket], None]) -> socket.socket:
    """Listen at an `ipc://` endpoint, in place of whatever did before."""
    path = endpoint.removeprefix("ipc://")
    Path(path).unlink(missing_ok=True)
    listener = _unix_socket()
    listener.bind(path)
    listener.listen(socket.SOMAXCONN)

    def accept() -> None:
        with suppress(OSError):  # If descriptors have run out, the caller stays in the queue.
            on_connection(listener.accept()[0])

    loop.watch(listener.fileno(), accept)
    return listener


def _unix_socket() -> socket.socket:
    return socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
