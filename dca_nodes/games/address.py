"""HOST:PORT, as users type it."""

import re
import socket
from contextlib import ExitStack
from typing import Any, NamedTuple

from dca_nodes.errors import BadInput

_ADDRESS = re.compile(
    r"(?:\[(?P<v6>[0-9A-Fa-f:.]+(?:%[\w.-]+)?)\]|(?P<host>[\w.-]{1,253}))(?::(?P<port>[0-9]{1,5}))?"
)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def parse_address(text: str, default_port: int) -> Address:
    match = _ADDRESS.fullmatch(text.strip())
    if not match or not 0 < (port := int(match["port"] or default_port)) < 65536:
        raise BadInput(
            f"{text[:80]!r} is not a server's address; write HOST:PORT, as in localhost:{default_port}"
            f" or, for IPv6, [::1]:{default_port}"
        )
    return Address(match["v6"] or match["host"], port)


def bare_host(text: str) -> str:
    """An address to listen on. IPv6 may be written with its brackets or without."""
    return text.strip().removeprefix("[").removesuffix("]")


def resolve(address: Address) -> tuple[socket.AddressFamily, tuple[Any, ...]]:
    """The family and the peer to connect to. IPv4 comes first, as most game servers have no other."""
    try:
        family, _, _, _, peer = min(socket.getaddrinfo(*address), key=lambda found: found[0])
    except (socket.gaierror, UnicodeError):
        raise BadInput(f"the host {address.host!r} is unknown; check its spelling") from None
    return family, peer


def udp_socket(address: Address, *, bind: bool) -> socket.socket:
    """A socket that is bound to the address, or else connected to it."""
    family, place = resolve(address)
    with ExitStack() as on_error:
        udp = on_error.enter_context(socket.socket(family, socket.SOCK_DGRAM))
        (udp.bind if bind else udp.connect)(place)
        on_error.pop_all()
    return udp
