"""HOST:PORT, as users type it."""

import re
from typing import NamedTuple

from dca_nodes.errors import BadInput

_ADDRESS = re.compile(r"(?:\[(?P<v6>[0-9A-Fa-f:.]+)\]|(?P<host>[\w.-]{1,253}))(?::(?P<port>[0-9]{1,5}))?")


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
        )
    return Address(match["v6"] or match["host"], port)
