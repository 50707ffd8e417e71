"""When a tick is over for a node, and which answers it has. No I/O, and time is passed in."""

import math
from collections import Counter

from cams._messages import Answer, Message
from cams._society.wiring import Inlet, Wiring

TICKS_PER_LIFE = 10**9
"""Each incarnation of a source numbers its ticks from its own multiple of this."""
NEWCOMER_WAIT = 0.1


class Progress:
    """How far the awaited senders have come."""

    def __init__(self) -> None:
        self.ended: dict[str, int] = {}
        self.awaited: list[Inlet] = []
        self.inlets: dict[str, Inlet] = {}
        self.newcomers: set[str] = set()
        """Senders that joined in mid-play and have yet to end a tick. They may never have seen this one."""

    def rewire(self, wiring: Wiring, absent: frozenset[str]) -> None:
        self.inlets = {inlet.sender: inlet for inlet in wiring.inlets}
        before = {inlet.sender for inlet in self.awaited}
        self.awaited = [inlet for inlet in wiring.inlets if inlet.awaited and inlet.sender not in absent]
        if self.ended:
            self.newcomers |= {inlet.sender for inlet in self.awaited} - before

    def end(self, sender: str, tick: int) -> None:
        if tick > self.ended.get(sender, 0):
            self.ended[sender] = tick
            self.newcomers.discard(sender)

    def reached(self) -> int:
        """The newest tick that every live awaited sender has ended; 0 if there is none."""
        ended = self.ended
        return min(
            [ended.get(inlet.sender, 0) for inlet in self.awaited if inlet.sender not in self.newcomers],
            default=0,
        )

    def lagging(self, tick: int) -> list[Inlet]:
        return [inlet for inlet in self.awaited if self.ended.get(inlet.sender, 0) < tick]


class _OpenTick:
    def __init__(self, opened_at: float) -> None:
        self.opened_at = opened_at
        self.messages: dict[str, Message] = {}
        self.answered = False


class Gathering:
    """The open ticks of a gatherer. They close in order, each once."""

    def __init__(self, progress: Progress) -> None:
        self.closed = 0
        self.missed = 0
        self.late: Counter[str] = Counter()
        self._progress = progress
        self._open: dict[int, _OpenTick] = {}
        self._untimed: dict[str, Message] = {}

    @property
    def is_idle(self) -> bool:
        return not self._open

    def hear(self, sender: str, tick: int, opened_at: float, ended: bool) -> None:
        """Note any packet of a tick; the first one opens it here."""
        if tick <= self.closed:
            return
        current = self._open.get(tick)
        if current is None:
            current = self._open[tick] = _OpenTick(opened_at)
        if ended and (inlet := self._progress.inlets.get(sender)) and inlet.answers:
            current.answered = True  # To abstain is to answer.

    def offer(self, sender: str, tick: int | None, message: Message, elapsed: float) -> bool:
        """Take an answer made `elapsed` seconds into its tick. False if it is too late to count."""
        if tick is None:
            self._untimed[sender] = message
            return True
        current = self._open.get(tick)
        inlet = self._progress.inlets.get(sender)
        if current is None or inlet is None or elapsed > inlet.deadline:
            return False
        current.messages[sender] = message
        current.answered = True
        return True

    def due_at(self, own_deadline: float) -> float:
        """The instant at which the oldest open tick closes if no one else ends it."""
        if not self._open:
            return math.inf
        tick = min(self._open)
        newcomers = self._progress.newcomers
        waits = [
            min(inlet.deadline, NEWCOMER_WAIT) if inlet.sender in newcomers else inlet.deadline
            for inlet in self._progress.lagging(tick)
        ]
        wait = max(waits, default=-math.inf)
        return self._open[tick].opened_at + min(wait, own_deadline)

    def close(self) -> tuple[int, float, list[Answer[Message]]]:
        """Close the oldest open tick, and give its number, its opening instant and its answers."""
        tick = min(self._open)
        current = self._open.pop(tick)
        self.late.update(inlet.sender for inlet in self._progress.lagging(tick) if inlet.answers)
        if self.closed and self.closed // TICKS_PER_LIFE == tick // TICKS_PER_LIFE:
            self.missed += tick - self.closed - 1
        messages = self._untimed | current.messages
        self.missed += not (current.answered or messages)
        self.closed = tick
        self._untimed = {}
        inlets = self._progress.inlets
        answers = [
            Answer(name, inlets[name].priority, each) for name, each in messages.items() if name in inlets
        ]
        answers.sort(key=lambda answer: (-answer.priority, answer.node))
        return tick, current.opened_at, answers
