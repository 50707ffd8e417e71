"""The one place where sockets are made, so that none listens on TCP without CURVE and a list of keys."""

import itertools
import logging
import random
import socket as system
import sys
import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

import zmq

from cams._addresses import join_address, split_address
from cams._errors import CamsError
from cams._wire import keys
from cams._wire.loop import Loop
from cams._wire.packets import FRAME_LIMIT, encode

Socket = zmq.Socket[bytes]

UNLIMITED = -1
"""The `maxmsgsize` of control within a host, where a handover goes whole. It never applies to TCP."""

_log = logging.getLogger("cams")
_monitors = itertools.count()
_OPTIONS = {
    "linger": 0,
    "maxmsgsize": FRAME_LIMIT,
    "reconnect_ivl": 10,
    "reconnect_ivl_max": 100,
    # ZeroMQ's own heartbeats can abort a slow reader, so the kernel finds dead TCP peers instead.
    "connect_timeout": 1000,
    "tcp_maxrt": 2500,
    "tcp_keepalive": 1,
    "tcp_keepalive_idle": 1,
    "tcp_keepalive_intvl": 1,
}


def _close(context: zmq.Context[Socket], sockets: list[Socket]) -> None:
    for socket in sockets:
        socket.close()
    context.term()


def _resolve(host: str) -> str:
    """A name with both kinds of address means its IPv4 one, to the listener and to those who connect."""
    if ":" in host:
        return host
    found = [str(each[4][0]) for each in system.getaddrinfo(host, None, type=system.SOCK_STREAM)]
    return min(found, key=lambda address: ":" in address)


@cache
def _needs_ipv6(host: str) -> bool:
    try:
        return ":" in _resolve(host)
    except (OSError, UnicodeError):  # ZeroMQ keeps trying, and attention says who does not answer.
        return False


class Network:
    """A ZeroMQ context with its loop. Closing it closes every socket."""

    def __init__(self) -> None:
        self.loop = Loop()
        self.extra_keys: tuple[str, ...] = ()
        """Keys admitted besides this machine's own and those that it trusts."""
        self._context: zmq.Context[Socket] = zmq.Context()
        self._context.set(zmq.MAX_SOCKETS, 8192)
        self._authenticator: Socket | None = None
        self._sockets: list[Socket] = []
        # Left to the collector, a context may be ended before its sockets, and then waits for ever.
        self._close_sockets = weakref.finalize(self, _close, self._context, self._sockets)
        self._close_sockets.atexit = False  # A daemon thread may still be using them then.

    def socket(self, kind: int, **options: int | bytes) -> Socket:
        socket = self._own(self._context.socket(kind))
        for name, setting in (_OPTIONS | options).items():
            setattr(socket, name, setting)
        return socket

    def connect(self, socket: Socket, endpoint: str, key: str = "") -> None:
        if endpoint.startswith("tcp:"):
            socket.ipv6 = _needs_ipv6(split_address(endpoint.removeprefix("tcp://"))[0])
            socket.curve_serverkey = keys.parse_key(key)
            socket.curve_publickey = keys.parse_key(keys.public_key())
            socket.curve_secretkey = keys.secret_key()
        socket.connect(endpoint)

    def listen(self, socket: Socket, interface: str, ports: range, preferred: int = 0) -> int:
        """Bind a TCP port, any if `ports` is empty, and return it. Bind `ipc` endpoints first."""
        if self._authenticator is None:
            self._authenticator = self.socket(zmq.REP)
            self._authenticator.bind("inproc://zeromq.zap.01")
            self.loop.read(self._authenticator, self._authenticate)
        socket.curve_server = True
        socket.curve_secretkey = keys.secret_key()
        socket.zap_domain = b"cams"
        if socket.maxmsgsize == UNLIMITED:
            socket.maxmsgsize = FRAME_LIMIT
        choices = random.sample(ports, len(ports)) or [0]
        reason = ""
        for port in [preferred] * bool(preferred) + choices:
            try:
                address = _resolve(interface.strip("[]"))
                socket.ipv6 = ":" in address
                socket.bind(f"tcp://{join_address(address, port or '*')}")
            except (zmq.ZMQError, OSError) as error:
                reason = str(error.strerror).partition(" (addr")[0]
            else:
                return int(socket.get_string(zmq.LAST_ENDPOINT).rpartition(":")[2])
        where = f"ports {ports[0]}-{ports[-1]}" if ports else "any port"
        raise CamsError(f"cannot listen on {interface}, {where}: {reason}; check the bind address and ports")

    def monitor(self, socket: Socket, events: int, callback: Callable[[int], None]) -> None:
        """Report connection events to `callback`, until `discard`."""
        monitor = self._own(socket.get_monitor_socket(events, f"inproc://monitor-{next(_monitors)}"))
        self.loop.read(
            monitor, lambda: callback(int.from_bytes(monitor.recv_multipart()[0][:2], sys.byteorder))
        )

    def discard(self, socket: Socket) -> None:
        """Close a monitored socket, and its monitor."""
        monitor = socket.get_monitor_socket()
        socket.disable_monitor()
        self.loop.discard(monitor)
        self.loop.discard(socket)

    def send(self, socket: Socket, message: Any, to: bytes | None = None) -> bool:
        """Send a control message if that can be done at once."""
        self.loop.touch(socket)
        try:
            socket.send_multipart([encode(message)] if to is None else [to, encode(message)], zmq.DONTWAIT)
        except zmq.ZMQError as error:
            if error.errno not in (zmq.EAGAIN, zmq.EHOSTUNREACH):
                raise
            return False
        return True

    def close(self) -> None:
        self._close_sockets()
        self.loop.close()

    def _own(self, socket: Socket) -> Socket:
        self._sockets[:] = [*(each for each in self._sockets if not each.closed), socket]
        return socket

    def _authenticate(self) -> None:
        assert self._authenticator is not None
        version, number, _, address, _, mechanism, *credentials = self._authenticator.recv_multipart()
        allowed = set(self.extra_keys)
        try:
            allowed.add(keys.public_key())
            allowed.update(keys.trusted().values())
        except CamsError as error:  # A damaged key file must not cut a running society's own links.
            _log.error("%s", error)
        admitted = mechanism == b"CURVE" and credentials[0] in map(keys.parse_key, allowed)
        if not admitted:
            _log.warning("refused %s, whose key is not trusted here", address.decode(errors="replace"))
        self._authenticator.send_multipart([version, number, b"200" if admitted else b"400", b"", b"", b""])
