"""A tap on the nodes of a Runner."""

from collections.abc import Callable, Iterable, Sequence

from cams._ids import id_of
from cams._messages import Event, Message, Seen, lineage


class Wants(dict[type, bool]):
    """Whether a class of message is one of some types, or extends one."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = frozenset(ids)

    def __missing__(self, message_type: type) -> bool:
        self[message_type] = not self._ids.isdisjoint(lineage(message_type))
        return self[message_type]


class RunnerTap:
    def __init__(self, run_until: Callable[[object, float], None], lossless: bool) -> None:
        """`run_until` runs the society until the collection that it is given has something, or time is up."""
        self._run_until = run_until
        self._lossless = lossless
        self._seen: dict[object, Seen] = {}
        self._listed_in: list[list[tuple[RunnerTap, Wants]]] = []

    def attach(self, taps: list[tuple["RunnerTap", Wants]], types: Iterable[type[Message]]) -> Wants:
        """Join the taps of one node."""
        taps.append((self, wants := Wants(map(id_of, types))))
        self._listed_in.append(taps)
        return wants

    def see(self, node: str, tick: int | None, messages: Sequence[Message], wants: Wants) -> None:
        for message in messages:
            if wants[type(message)]:
                key = object() if self._lossless or isinstance(message, Event) else (node, type(message))
                if not self._lossless:
                    self._seen.pop(key, None)
                self._seen[key] = Seen(node, tick, message)

    def receive(self, timeout: float = 0.0) -> list[Seen]:
        if not self._seen:
            self._run_until(self._seen, timeout)
        seen = list(self._seen.values())
        self._seen.clear()
        return seen

    def close(self) -> None:
        for taps in self._listed_in:
            taps[:] = [each for each in taps if each[0] is not self]
