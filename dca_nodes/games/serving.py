"""What the servers of the Quake engines need alike: a port of their own, and settings that stay text."""

import re
import secrets
import socket
import struct
from contextlib import suppress
from pathlib import Path

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.address import Address, bare_host, udp_socket

HELD_SERVER_SETTINGS = {"patience": 1e9, "action_age": 0.0}
"""For a body in lockstep, since a held server is silent."""

_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_AUTOMATIC_PORTS = Path("/proc/sys/net/ipv4/ip_local_port_range")
_LOWEST_PORT, _TRIES = 10_000, 5


def listening_address(bind: str, port: int) -> Address:
    if not 0 <= port < 65536:
        raise BadInput(f"a port is 1 to 65535, or 0 for any free one, not {port}")
    return Address(bare_host(bind) or "0.0.0.0", port)


def local_address(host: str, port: int) -> Address:
    """Where this machine finds a server that listens there."""
    return Address(_LOOPBACK_OF.get(host, host), port)


def reserve(address: Address, title: str) -> socket.socket:
    """Hold a port exclusively. A server would share a busy one, or take the next, and say nothing."""
    if "%" in address.host:
        raise BadInput(f"the server cannot listen on the link-local {address.host} alone; give :: for all")
    try:
        return udp_socket(address, bind=True)
    except (OSError, BadInput) as error:
        raise Failure(
            f"cannot serve {title} on {address}: {error}; give an address of this machine, and a free port"
        ) from None


def reserve_unshared(address: Address, title: str) -> socket.socket:
    """As `reserve`, for a server whose socket allows sharing. Port 0 takes one that the kernel never picks.

    Another such server's second socket asks for any port. Given this one, it would get all our datagrams.
    """
    if not address.port:
        with suppress(OSError):
            low, high = map(int, _AUTOMATIC_PORTS.read_text().split())
            ports = range(high + 1, 65536) or range(_LOWEST_PORT, low)
            for _ in range(_TRIES if ports else 0):
                with suppress(Failure):
                    return reserve(address._replace(port=secrets.choice(ports)), title)
    return reserve(address, title)


class Loopback:
    """A busy kernel may put off a datagram to this machine, but it keeps their order."""

    def __init__(self, host: str, patience: float) -> None:
        self._socket = udp_socket(Address(host, 0), bind=True)
        self._socket.connect(self._socket.getsockname())
        # The kernel's own limit, since `settimeout` would add a poll to each call.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", int(patience), 0))
        self._flushes = 0

    def flush(self) -> None:
        """Wait for those sent so far, by waiting for a later one."""
        self._flushes += 1
        self._socket.send(word := self._flushes.to_bytes(8))
        while self._socket.recv(8) != word:  # An interrupted call may have left its own.
            pass

    def close(self) -> None:
        self._socket.close()


def set_line(name: str, value: str | float) -> str:
    """The console command that sets a variable."""
    line = f'set {name} "{value}"'
    if not re.fullmatch(r'set \w{1,40} "[ !#%-:<-\[\]-~]{0,200}"', line, re.ASCII):
        raise BadInput(
            f'the server setting {name!r} must be at most 200 ASCII characters, with no \\ " ; or $'
        )
    return line
