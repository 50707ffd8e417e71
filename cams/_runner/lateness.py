"""How long each tick would have taken in real time, with a core for every node."""

from collections import Counter
from collections.abc import Sequence
from time import perf_counter, thread_time

import msgspec

from cams._messages import Message, lineage
from cams._society.wiring import Wiring

_TRUSTED_SPAN = 0.0005
"""Processor time is slow to read, so over a span as short as this the wall clock stands in for it."""


class Lateness(msgspec.Struct, frozen=True):
    """How a society in a `Runner` would have kept time."""

    ticks: int = 0
    late: int = 0
    """The ticks in which a node sent something after its deadline, or after the budget."""
    longest: float = 0.0
    """The seconds that the slowest tick took."""
    nodes: dict[str, int] = {}
    """The late ticks, by the node that had worked longest in each."""


class Lane:
    """One node's place on the path of a tick."""

    def __init__(self, name: str, wiring: Wiring) -> None:
        self.name = name
        self.tick: int | None = None
        self.at = 0.0
        """Seconds into that tick at which the node has its inputs and is free to work."""
        self.has_answered = False
        self.rewire(wiring)

    def rewire(self, wiring: Wiring) -> None:
        self.deadline, self.answers = wiring.deadline, frozenset(wiring.anytime)

    def note(self, messages: Sequence[Message]) -> None:
        """Note whether the node sends a gatherer's answer."""
        self.has_answered = any(self.answers.intersection(lineage(type(each))) for each in messages)


class Stopwatch:
    def __init__(self) -> None:
        self._ticks = self._tick = self._last_late = 0
        self._longest = 0.0
        self._late: Counter[str] = Counter()
        self._slowest = (0.0, "")
        self._began = 0.0
        self._has_answered = False
        self._read_at, self._lost = perf_counter(), perf_counter() - thread_time()

    def lateness(self) -> Lateness:
        return Lateness(self._ticks, self._late.total(), self._longest, dict(self._late))

    def begin(self) -> None:
        """A node begins to work."""
        self._began, self._has_answered = self._read(), False

    def sent(self, lane: Lane, tick: int, messages: Sequence[Message]) -> float:
        """The node that is at work sends a packet. Returns how far into the tick that is."""
        if self._has_answered and tick == lane.tick:  # In real time the deadline would cut the rest off.
            return lane.at
        now = self._read()
        took, self._began = now - self._began, now
        if lane.answers:
            lane.note(messages)
            self._has_answered = lane.has_answered
        if tick != lane.tick:
            lane.tick, lane.at = tick, 0.0
            if tick > self._tick:  # The source's work before it opens a tick is no part of that tick.
                took = 0.0
        lane.at += took
        self._count(lane, tick, took)
        return lane.at

    def _count(self, lane: Lane, tick: int, took: float) -> None:
        """A node has come to `lane.at` after work that `took` this long."""
        if tick > self._tick:
            self._tick, self._slowest = tick, (0.0, lane.name)
            self._ticks += 1
        if took > self._slowest[0]:
            self._slowest = took, lane.name
        if lane.at > self._longest:
            self._longest = lane.at
        if lane.at > lane.deadline and tick > self._last_late:
            self._last_late = tick
            self._late[self._slowest[1]] += 1

    def _read(self) -> float:
        """This thread's processor time."""
        now = perf_counter()
        if now - self._read_at > _TRUSTED_SPAN:
            self._read_at, self._lost = now, now - thread_time()
        return now - self._lost
