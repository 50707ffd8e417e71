"""The three kinds of message, and what a gatherer or a tap is handed."""

from functools import cache
from typing import Generic, Literal, TypeVar, dataclass_transform

import msgspec

from cams._ids import id_of

Kind = Literal["state", "event", "retained"]


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class Frozen(msgspec.Struct, frozen=True):
    """A Struct whose subclasses are frozen without saying so, for type checkers too."""


class Message(Frozen):
    """State: a slow reader gets only the newest from each sender. Types match by id: see `stable_id`."""


class Event(Message):
    """Something that happened. Queued, and handled before any state that was sent after it."""


class Retained(Message):
    """State outside ticks, whose last value also reaches nodes that link, restart or swap in later."""


M = TypeVar("M", bound=Message, covariant=True)


class Answer(msgspec.Struct, Generic[M], frozen=True):
    """The last message that one sender gave a gatherer in a tick."""

    node: str
    priority: int
    message: M


class Seen(msgspec.Struct, frozen=True):
    """A message that a tap saw leave a node. `tick` is None outside ticks."""

    node: str
    tick: int | None
    message: Message


def kind_of(message_type: type) -> Kind:
    if issubclass(message_type, Event):
        return "event"
    return "retained" if issubclass(message_type, Retained) else "state"


def message_bases(message_type: type) -> list[type]:
    """The type, then the message types that it extends."""
    kinds = (Message, Event, Retained)
    return [base for base in message_type.__mro__ if issubclass(base, Message) and base not in kinds]


@cache
def lineage(message_type: type) -> tuple[str, ...]:
    """The ids that a type answers to."""
    return tuple(map(id_of, message_bases(message_type)))
