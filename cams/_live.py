"""What a running society offers, in one process or in many."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from cams._messages import Message, Seen
from cams._society.society import Society

Wanted = Mapping[str, Iterable[type[Message]]]
"""The message types to watch, by node."""


class Tap(Protocol):
    """A view of what some nodes send. It begins with their retained messages."""

    def receive(self, timeout: float = 0.0) -> list[Seen]:
        """What was sent since the last call, waiting up to `timeout` seconds for the first of it.

        Raises `Fatal` or `CamsError` once the society has failed.
        """

    def close(self) -> None: ...


class Live(Protocol):
    """A `Runner` or a launched society."""

    @property
    def society(self) -> Society: ...

    @property
    def running(self) -> bool:
        """False once an agent has finished the society, or it has been stopped."""

    def tap(self, wanted: Wanted, *, lossless: bool = True) -> Tap:
        """Watch nodes. Without `lossless`, a slow watcher gets only the newest state."""
