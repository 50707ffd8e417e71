"""The three kinds of message, and what a gatherer or a tap is handed."""

from functools import cache
from typing import Generic, Literal, TypeVar, dataclass_transform

import msgspec

Kind = Literal["state", "event", "retained"]


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class Frozen(msgspec.Struct, frozen=True):
    """A Struct whose subclasses are frozen without saying so, for type checkers too."""


class Message(Frozen):
    """State: a slow reader gets only the newest from each sender. Types match by class name."""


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


@cache
def lineage(message_type: type) -> tuple[str, ...]:
    """The names that a type answers to: its own, then those of the message types it extends."""
    return tuple(
        base.__name__
        for base in message_type.__mro__
        if issubclass(base, Message) and base not in (Message, Event, Retained)
    )
