"""A source whose world waits: what it sends is held until the thinkers have caught up. No I/O.

Before each tick the source sends the thinkers a `Step`. Each sends the answers that are due by then, and
after them `CaughtUp`. So an answer travels between two ticks, where nothing can race with it. Both messages
are retained, so that a restart or a swap cannot leave one side waiting for ever.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from cams._ids import stable_id
from cams._messages import Message, Retained
from cams._node.core import Core
from cams._society.wiring import Wiring
from cams._wire.packets import OWN_TYPES


@stable_id(f"{OWN_TYPES}Step")
class Step(Retained):
    serial: int
    seconds: float
    """The world's time at the tick that is about to open."""
    after: int
    """The tick before that one."""


@stable_id(f"{OWN_TYPES}CaughtUp")
class CaughtUp(Retained):
    serial: int


class SourceCore(Core):
    def __init__(self, *arguments: Any) -> None:
        self._held: deque[Step | tuple[int | None, float, int, Sequence[Message]]] = deque()
        self._serial = 0
        self._awaited: int | None = None
        self._caught_up: dict[str, int] = {}
        super().__init__(*arguments)

    def rewire(self, wiring: Wiring, absent: frozenset[str] = frozenset()) -> None:
        super().rewire(wiring, absent)
        self._thinkers = {inlet.sender: inlet for inlet in wiring.inlets if inlet.keeps_time}
        self._at_work = {name for name, inlet in self._thinkers.items() if not inlet.paused} - absent

    @property
    def is_between_ticks(self) -> bool:
        return not self._held and super().is_between_ticks

    def step_to(self, seconds: float) -> None:
        if not math.isfinite(seconds):
            raise ValueError(f"step_to takes the world's time in seconds, not {seconds!r}")
        if self._thinkers or not self._serial:  # In `start`, a process knows no wiring yet.
            if self.tick is not None:  # Otherwise what was emitted goes with the coming tick.
                self._flush()
            self._serial = max(self._serial + 1, self.in_flight.next_tick)
            self._held.append(Step(self._serial, float(seconds), self.in_flight.next_tick - 1))
            self._send = lambda *packet: self._held.append(packet)

    def receive(
        self,
        sender: str,
        tick: int | None,
        remaining: float,
        flags: int,
        messages: Iterable[Message],
        arrived_at: float | None = None,
        sent_at: float | None = None,
    ) -> None:
        if sender in self._thinkers:
            messages = list(messages)
            for message in messages:
                if isinstance(message, CaughtUp):
                    self._caught_up[sender] = message.serial
            if not self._thinkers[sender].types:
                return
        Core.receive(self, sender, tick, remaining, flags, messages, arrived_at, sent_at)

    def work(self, until: float = math.inf) -> bool:
        worked = Core.work(self, until)
        if self._held:
            self._release()
        return worked

    def call(self, callback: Callable[[], Any]) -> None:
        Core.call(self, callback)
        if self._held:
            self._release()

    def _release(self) -> None:
        held, send = self._held, self._driver.send
        while held:
            if not isinstance(first := held[0], Step):
                if first[0] is not None:
                    self.in_flight.postpone(first[0], self._clock())
                send(*first)
            else:
                if self._awaited != first.serial:
                    self._awaited = first.serial
                    send(None, 0.0, 0, [first])
                if any(self._caught_up.get(name) != first.serial for name in self._at_work):
                    return
            held.popleft()
        self._send = send
