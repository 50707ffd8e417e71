"""A host and a port, as users write them."""

import ipaddress
import re

from cams._errors import SocietyError

_ADDRESS = re.compile(r"(?:(\w[\w.-]*)|\[(.+)\])(?::(\d{1,5}))?", re.ASCII)


def split_address(text: str) -> tuple[str, int | None]:
    """From `HOST`, `HOST:PORT`, `IPV6` or `[IPV6]:PORT`."""
    if _is_ipv6(text):
        return text, None
    match = _ADDRESS.fullmatch(text)
    if not match or int(match[3] or 0) > 65535 or (match[2] and not _is_ipv6(match[2])):
        advice = "write it as 10.0.0.2, 10.0.0.2:7400, fd00::2 or [fd00::2]:7400"
        raise SocietyError(f"{text!r:.80} is not an address; {advice}")
    return match[1] or match[2], int(match[3]) if match[3] else None


def join_address(host: str, port: int | str) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def is_wildcard(host: str) -> bool:
    return host == "0.0.0.0" or (_is_ipv6(host) and ipaddress.IPv6Address(host).is_unspecified)


def _is_ipv6(text: str) -> bool:
    try:
        ipaddress.IPv6Address(text)
    except ValueError:
        return False
    return True
