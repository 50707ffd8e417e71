"""What the check-ups of all games share. Each walks through a live server, and yields what it finds."""

import time
from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import msgspec

T = TypeVar("T")

ANSWER_SECONDS = 10.0
TURN_TOLERANCE = 10.0


class Finding(msgspec.Struct, frozen=True):
    check: str
    works: bool
    detail: str


class Polled(Protocol):
    def poll(self, timeout: float = ...) -> Sequence[object]: ...


def wait_for(
    client: Polled,
    kind: type[T],
    holds: Callable[[T], object] = lambda _: True,
    seconds: float = ANSWER_SECONDS,
) -> T | None:
    """The first happening of a kind for which `holds` is true, or None if none comes in time."""
    give_up_at = time.monotonic() + seconds
    while time.monotonic() < give_up_at:
        for happening in client.poll(0.05):
            if isinstance(happening, kind) and holds(happening):
                return happening
    return None


def finding(check: str, works: object, good: str, bad: str) -> Finding:
    return Finding(check, bool(works), good if works else bad)
