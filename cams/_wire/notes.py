"""What a node tells a recorder beside its messages: their schemas, and each call of its agent."""

from functools import cache
from typing import Any

import msgspec

from cams._ids import id_of, stable_id
from cams._messages import Message
from cams._wire.packets import OWN_TYPES, Position

ANY_MESSAGE = '{"type":"object"}'


@stable_id(f"{OWN_TYPES}Schema")
class Schema(Message):
    type: str
    """The name on the wire."""
    schema: str


class Pointer(msgspec.Struct, array_like=True, tag_field="kind", tag="at"):
    """A message that the recorder has from its sender."""

    node: str
    type: str
    position: Position
    index: int
    """Among the messages of that type in the packet."""


class Copy(msgspec.Struct, array_like=True, tag_field="kind", tag="is"):
    """A message as the agent got it."""

    node: str
    type: str
    data: msgspec.Raw
    priority: int = 0


@stable_id(f"{OWN_TYPES}Call")
class Call(Message, omit_defaults=True):
    """A handler, a gather method or a timer is about to be called."""

    tick: int | None = None
    left: float = 0.0
    """Seconds until the node's deadline."""
    message: Pointer | Copy | None = None
    sent_at: float | None = None
    answers: list[Copy] | None = None
    timer: str = ""


@stable_id(f"{OWN_TYPES}Steps")
class Steps(Message):
    """How often the generator of the last call yielded, and whether the deadline ended it."""

    count: int
    is_cut: bool


@stable_id(f"{OWN_TYPES}Mark")
class Mark(Message):
    """A place from which a replay can begin: the first call that a recorder is told of, or a save."""

    saved: int | None
    """The CRC-32 of the state, if this is a save."""
    random: tuple[int, tuple[int, ...], float | None] | None
    """The state of the agent's generator."""


NOTES = (Call, Steps, Mark)
NOTE_IDS = tuple(map(id_of, NOTES))


@cache
def schema_of(message_type: type) -> str:
    """JSON Schema, which describes MessagePack as well but for bytes and arrays."""

    def foreign(field_type: type) -> dict[str, Any]:
        return {"description": "anything" if field_type is object else "an array: MessagePack extension 1"}

    try:
        return msgspec.json.encode(msgspec.json.schema(message_type, schema_hook=foreign)).decode()
    except (TypeError, ValueError, NameError):  # It has what JSON cannot say, such as an array as a default.
        return ANY_MESSAGE
