"""What flows along a link."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Annotated, Any

import msgspec

from cams._arrays import decoder, encode as encode_message
from cams._ids import id_of
from cams._messages import Message, lineage

MESSAGE_LIMIT = 32 << 20
FRAME_LIMIT = 2 * MESSAGE_LIMIT + (1 << 20)
LARGE = 1 << 16
"""Frames above this size are not copied."""
REQUEST_MARK = b"\xff"
"""Sorts after every reader's name, so that ZeroMQ resends a request after the name it refers to."""

ENDED = 1
WELCOME = 2
UNANSWERED = 4
"""The tick closed with no decider's answer. Passed along, so that the source counts it as missed."""
THOUGHT = 8
"""The answer of a slow thought. At a gatherer it stands from tick to tick."""
WITHDRAWN = 16
"""The sender's answer stands no longer."""
REPEATED = 32
"""A retained message from before this reader came."""
OWN_TYPES = "cams."
"""How the ids of the runtime's own messages begin. A reader of all types does not get these."""
_SHORT_ARRAY, _LONG_ARRAY = 0x90, b"\xdd"
"""MessagePack's marks."""
_ITEMS = 6
"""The place of the items in a packet."""

Buffer = bytes | memoryview
Item = tuple[str, msgspec.Raw]
"""A type's lineage joined by slashes, and the encoded message."""
Position = tuple[int, int]
"""A sender's incarnation and the serial number of one of its packets."""


class Packet(msgspec.Struct, array_like=True):
    incarnation: int
    serial: int
    events: int
    """How many events this incarnation has sent to this reader, so that a loss can be counted."""
    tick: int | None
    remaining: Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]  # NaN would keep a tick open for ever.
    flags: int
    items: list[Item]
    sent_at: float | None = None
    """In seconds since 1970 on the sender's host, for a reader that asks for `stamped` packets."""


class Request(msgspec.Struct, frozen=True):
    """What a reader asks of a sender."""

    reader: str
    """`node/incarnation`, or `~anything` for a tap."""
    sender: str
    """The id of the outlet that is meant, since another may have taken over its port."""
    types: tuple[str, ...] = ()
    """`*` stands for all."""
    ends: bool = False
    """Whether to be told of a tick's end even when it brings no message."""
    lossless: bool = False
    stamped: bool = False
    recording: bool = False
    """Whether to be told each type's schema, and what the node handles."""
    marks: bool = False
    """Whether to be told of every send in a tick, even one that brings no message."""


encode = msgspec.msgpack.Encoder().encode
decode_packet = msgspec.msgpack.Decoder(Packet).decode
named_types: dict[str, type] = {}
"""Each type that this process has sent, by its name on the wire."""


def topic_of(reader: str) -> bytes:
    return reader.encode() + b"\0"


def in_pieces(topic: bytes, packet: tuple[Any, ...]) -> list[Buffer]:
    """The frame of a packet, without copying its messages, which may be in pieces themselves."""
    head, items, tail = packet[:_ITEMS], packet[_ITEMS], packet[_ITEMS + 1 :]
    start = bytes([_SHORT_ARRAY | len(packet)]) + encode(head)[1:] + _LONG_ARRAY + len(items).to_bytes(4)
    pieces: list[Buffer] = [topic + start]
    for name, data in items:
        pieces.append(bytes([_SHORT_ARRAY | 2]) + encode(name))
        pieces += data if isinstance(data, list) else [memoryview(data)]
    return [*pieces, *map(encode, tail)]


@cache
def wire_name(message_type: type) -> str:
    name = "/".join(lineage(message_type))
    named_types[name] = message_type
    return name


def to_item(message: Message) -> Item:
    return wire_name(type(message)), msgspec.Raw(encode_message(message))


class Decoders(dict[str, Callable[[msgspec.Raw], Message]]):
    """For each type's name on the wire, the function that makes a message of a type that one reader takes."""

    def __init__(self, types: Iterable[type[Message]]) -> None:
        self._types = {id_of(each): each for each in types}

    def __missing__(self, name: str) -> Callable[[msgspec.Raw], Message]:
        """A subclass that this process has never imported arrives as its nearest known base."""
        names = name.split("/")
        taken = next((each for each in names if each in self._types), None)
        if taken is None:
            raise ValueError(f"{name[:80]!r} is no type that was asked for")
        found = self._types[taken]
        for narrower in reversed(names[: names.index(taken)]):
            found = next((each for each in found.__subclasses__() if id_of(each) == narrower), found)
        decode = decoder(found)
        if len(self) < 1000:
            self[name] = decode
        return decode
