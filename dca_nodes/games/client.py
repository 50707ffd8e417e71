"""What the clients of all games share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

T = TypeVar("T")

POLL_SECONDS = 0.05


class BaseClient(ABC):
    """A context manager that closes itself."""

    @abstractmethod
    def poll(self, timeout: float = 0.0) -> Sequence[object]: ...

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def wait_for(
        self, kind: type[T], holds: Callable[[T], object] = lambda _: True, seconds: float = 10.0
    ) -> T | None:
        """The first happening of a kind for which `holds` is true, or None if none comes in time."""
        give_up_at = time.monotonic() + seconds
        while time.monotonic() < give_up_at:
            for happening in self.poll(POLL_SECONDS):
                if isinstance(happening, kind) and holds(happening):
                    return happening
        return None
