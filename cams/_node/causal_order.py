"""A message that has overtaken its cause waits for it. No I/O.

Take the links `a -> b -> c` and `a -> c`. What b makes of a's message can reach c before a's own does, if a
loses the processor between two sends, or if its link to c is the slower. In one thread that cannot happen.
So c asks a to mark each of its sends, and holds what b sends in a tick until it has heard a in that tick.
"""

import math

from cams._node.gathering import Progress
from cams._society.wiring import Wiring


class CausalOrder:
    def __init__(self, progress: Progress) -> None:
        self.early: dict[str, int] = {}
        """The senders that have come too early, each with the newest such tick."""
        self._give_up_at = math.inf
        self._ended = progress.ended  # A successor knows only this of what its predecessor has read.
        self._heard: dict[str, float] = {}
        self._causes: dict[str, set[str]] = {}
        self._deadlines: dict[str, float] = {}

    def rewire(self, wiring: Wiring, absent: frozenset[str]) -> None:
        before = set().union(*self._causes.values())
        followers = [inlet for inlet in wiring.inlets if inlet.follows]
        self._causes = {inlet.sender: {*inlet.follows} - absent for inlet in followers}
        self._deadlines = {inlet.sender: min(inlet.deadline, wiring.deadline) for inlet in followers}
        if self._heard:  # One that joins in mid-play may have passed the tick already.
            self._heard |= dict.fromkeys(set().union(*self._causes.values()) - before, math.inf)

    def note_packet(self, sender: str, tick: int, opened_at: float) -> None:
        self._heard[sender] = tick
        if sender in self._causes and self._lacks_a_cause(sender, tick):
            self.early[sender] = tick
            self._give_up_at = min(self._give_up_at, opened_at + self._deadlines[sender])

    def due_at(self) -> float:
        """The instant until which the node handles nothing."""
        return self._give_up_at if any(self._lacks_a_cause(*it) for it in self.early.items()) else -math.inf

    def end_wait(self) -> None:
        self.early, self._give_up_at = {}, math.inf

    def rank(self, sender: str) -> int:
        """Less for a cause than for its effects."""
        return len(self._causes.get(sender, ()))

    def _lacks_a_cause(self, sender: str, tick: int) -> bool:
        causes = self._causes.get(sender, ())
        return any(max(self._heard.get(each, 0), self._ended.get(each, 0)) < tick for each in causes)
