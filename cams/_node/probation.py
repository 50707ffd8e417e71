"""When a successor has shown that it works. Time is passed in."""

PROBATION_TICKS = 3
PROBATION_SECONDS = 1.0
"""For a node that is given no ticks, or few."""


class Probation:
    def __init__(self, now: float, last_tick: int) -> None:
        self._ends_at = now + PROBATION_SECONDS
        self._ticks = {last_tick}

    def is_served(self, now: float, last_tick: int, *, awaits_answer: bool) -> bool:
        """A source has not run all its handlers until an answer has come back."""
        self._ticks.add(last_tick)
        return now >= self._ends_at or (len(self._ticks) > PROBATION_TICKS and not awaits_answer)
