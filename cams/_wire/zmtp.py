"""ZeroMQ's framing without security (ZMTP 3.0, https://rfc.zeromq.org/spec/23/). No I/O.

libzmq passes each message through a background thread at both ends, which is most of a hop's cost. So links
within a host speak its protocol from the node's own thread. Either end may still be a libzmq socket.
"""

import struct

_LONG, _COMMAND = 2, 4
_GREETING_SIZE = 64
_GREETING = (b"\xff" + bytes(8) + b"\x7f\3\0NULL").ljust(_GREETING_SIZE, b"\0")
_LONG_HEADER = struct.Struct("!BQ")


class NotZmtp(Exception):
    """The peer speaks something else, or has sent too large a frame."""


def opening(socket_type: bytes) -> bytes:
    """The greeting and the READY command. Send nothing more until the peer's have come."""
    ready = b"\5READY\x0bSocket-Type" + len(socket_type).to_bytes(4) + socket_type
    return _GREETING + bytes([_COMMAND, len(ready)]) + ready


def framed(message: bytes) -> bytes:
    return _LONG_HEADER.pack(_LONG, len(message)) + message


class Unframer:
    """Turns a peer's stream into its messages."""

    def __init__(self, limit: int) -> None:
        self.is_ready = False
        self._limit = limit
        self._is_greeted = False
        self._partial = bytearray()
        self._needed = _GREETING_SIZE

    def take(self, data: bytes) -> list[bytes]:
        """The messages that `data` completes."""
        start = 0
        if self._needed:
            self._partial += data
            if len(self._partial) < self._needed:
                return []
            data, self._partial, self._needed = bytes(self._partial), bytearray(), 0
            if not self._is_greeted:
                if data[0] != 0xFF or data[10] < 3 or data[12:32] != _GREETING[12:32]:
                    raise NotZmtp
                self._is_greeted, start = True, _GREETING_SIZE
        messages = []
        length = len(data)
        while start < length:
            flags = data[start]
            end = body = start + (_LONG_HEADER.size if flags & _LONG else 2)
            if body <= length:
                size = int.from_bytes(data[start + 1 : body])
                if size > self._limit:
                    raise NotZmtp
                end += size
            if end > length:
                self._partial, self._needed = bytearray(data[start:]), end - start
                break
            if flags & _COMMAND:
                self.is_ready |= data.startswith(b"\5READY", body, end)
            elif self.is_ready:
                messages.append(data[body:end])
            else:
                raise NotZmtp
            start = end
        return messages
