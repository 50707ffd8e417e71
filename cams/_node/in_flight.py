"""The ticks that a source has in flight, and what became of each. No I/O, and time is passed in.

Only the source can tell an answer's true age, since only its clock saw the tick open.
"""

import math
from collections import deque
from collections.abc import Callable

import msgspec

from cams._node.distance import DISTANCE_LIMIT, Distance
from cams._society.wiring import Wiring
from cams._wire.control import Lapse

_SHORTEST_EXPIRY = 0.25
_REMEMBERED_TICKS = 2048


class _OpenedTick(msgspec.Struct):
    at: float
    is_missed: bool = False


class TicksInFlight:
    def __init__(self, first_tick: int, note: Callable[[Lapse], None]) -> None:
        self._note = note
        self.next_tick = first_tick
        self.missed = 0
        self.ages: deque[float] = deque(maxlen=20)
        """Of the latest answers that were used."""
        self._opened: dict[int, _OpenedTick] = {}
        self._in_flight: deque[int] = deque()
        self._newest_answered = 0
        self._distance = Distance()

    def rewire(self, wiring: Wiring) -> None:
        self._expiry = max(2 * wiring.budget, _SHORTEST_EXPIRY)
        self._is_far = any(inlet.far for inlet in wiring.inlets)
        self._expects_answers = wiring.is_answered

    def open(self, now: float) -> int:
        lost_after = self._expiry + DISTANCE_LIMIT * self._is_far
        while self._in_flight and self.age(self._in_flight[0], now) > lost_after:
            self.miss(self._in_flight.popleft())
        tick = self.next_tick
        self.next_tick += 1
        if len(self._in_flight) == _REMEMBERED_TICKS:
            self.miss(self._in_flight.popleft())
        self._opened[tick] = _OpenedTick(now)
        self._opened.pop(tick - _REMEMBERED_TICKS, None)
        if self._expects_answers:
            self._in_flight.append(tick)
        return tick

    def postpone(self, tick: int, now: float) -> None:
        """A tick that was held back begins only now."""
        if opened := self._opened.get(tick):
            opened.at = now

    def age(self, tick: int, now: float) -> float:
        opened = self._opened.get(tick)
        return now - opened.at if opened else math.inf

    def admit(self, tick: int, thinking: float, now: float) -> bool:
        """Whether state that took this much of its tick's budget is still worth acting on."""
        age = self.age(tick, now)
        if self._is_far and age < math.inf:
            self._distance.measure(age - thinking)
        if tick < self._newest_answered or age > self._expiry + self._distance.seconds * self._is_far:
            return False
        self._newest_answered = tick
        return True

    def settle(self, tick: int, now: float) -> None:
        """The source has handled this tick's answer, so none will follow for those before it."""
        while self._in_flight and self._in_flight[0] < tick:
            self.miss(self._in_flight.popleft())
        if self._in_flight and self._in_flight[0] == tick:
            opened = self._opened[self._in_flight.popleft()]
            if not opened.is_missed:
                self.ages.append(now - opened.at)

    def miss(self, tick: int) -> None:
        if (opened := self._opened.get(tick)) and not opened.is_missed:
            opened.is_missed = True
            self.missed += 1
            self._note((tick, "missed", ""))
