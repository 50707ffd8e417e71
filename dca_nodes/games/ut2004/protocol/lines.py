"""Cutting a byte stream into lines of the form `TYPE {Name value} {Name value}`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_LINE_BYTES = 16_384

_LINE = re.compile(r"([A-Za-z_]\w{0,31})((?: *\{[^{}]*\})*) *", re.ASCII)
_ATTRIBUTE = re.compile(r"\{([^ {}]*) ?([^{}]*)\}")


class Line(NamedTuple):
    """`type` is in upper case and the names of `attributes` in lower case. Empty values are left out."""

    type: str
    attributes: dict[str, str]


def parse_line(text: str) -> Line | None:
    """None if the line is malformed, as when a player's name holds a brace."""
    match = _LINE.fullmatch(text)
    if not match:
        return None
    pairs = reversed(_ATTRIBUTE.findall(match[2]))  # so that the first of two with one name counts
    return Line(match[1].upper(), {name.lower(): value for name, value in pairs if value})


class LineSplitter:
    """Reassembles lines across reads, holding at most `MAX_LINE_BYTES` of an unfinished one."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> Iterator[Line | None]:
        """Each line that `data` completes, or None for one that is malformed or too long."""
        *lines, partial = (self._partial + data).split(b"\r\n")  # a lone LF may come in a player's chat
        self._partial = partial[-MAX_LINE_BYTES - 1 :]  # still too long, and with any CR at its end
        for raw in lines:
            if len(raw) > MAX_LINE_BYTES:
                yield None
            elif text := raw.decode("latin-1").strip():
                yield parse_line(text)
