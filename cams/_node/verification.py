"""When a successor has shown that it works. Time is passed in."""

VERIFICATION_TICKS = 3
VERIFICATION_SECONDS = 1.0
"""For a node that is given no ticks, or few."""


class Verification:
    def __init__(self, now: float, last_tick: int) -> None:
        self._ends_at = now + VERIFICATION_SECONDS
        self._ticks = {last_tick}

    def has_passed(self, now: float, last_tick: int, *, awaits_answer: bool) -> bool:
        """A source has not run all its handlers until an answer has come back."""
        self._ticks.add(last_tick)
        return now >= self._ends_at or (len(self._ticks) > VERIFICATION_TICKS and not awaits_answer)
