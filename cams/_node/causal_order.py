"""A message that has overtaken its cause waits for it. No I/O.

Take the links `a -> b -> c` and `a -> c`. What b makes of a's message can reach c before a's own does, if a
loses the processor between two sends, or if its link to c is the slower. In one thread that cannot happen.
"""

import math

from cams._node.gathering import Progress
from cams._society.wiring import Wiring


class CausalOrder:
    def __init__(self, progress: Progress) -> None:
        self.early: tuple[str, int, float] | None = None
        """The sender that came too early, with the tick and the instant at which that opened."""
        self._ended = progress.ended  # A successor knows only this of what its predecessor has read.
        self._heard: dict[str, int] = {}
        self._causes: dict[str, set[str]] = {}
        self._deadline = 0.0

    def rewire(self, wiring: Wiring, absent: frozenset[str]) -> None:
        self._causes = {inlet.sender: {*inlet.follows} - absent for inlet in wiring.inlets}
        self._deadline = wiring.deadline

    def note_packet(self, sender: str, tick: int, opened_at: float) -> None:
        self._heard[sender] = tick
        if self.early is None and self._lacks_a_cause(sender, tick):
            self.early = sender, tick, opened_at

    def due_at(self) -> float:
        """The instant until which the node handles nothing."""
        if self.early and self._lacks_a_cause(*self.early[:2]):
            return self.early[2] + self._deadline
        return -math.inf

    def rank(self, sender: str) -> int:
        """Less for a cause than for its effects."""
        return len(self._causes.get(sender, ()))

    def _lacks_a_cause(self, sender: str, tick: int) -> bool:
        causes = self._causes.get(sender, ())
        return any(max(self._heard.get(each, 0), self._ended.get(each, 0)) < tick for each in causes)
