"""Time that does not depend on the speed of the machine."""

import itertools
from collections.abc import Callable

READINGS_IN_A_BUDGET = 10_000


class SteppingClock:
    """Moves a little whenever it is read, so an endless anytime handler ends, always at the same point."""

    def __init__(self, budget: float) -> None:
        self._now = 0.0
        self._step = budget / READINGS_IN_A_BUDGET

    def read(self) -> float:
        self._now += self._step
        return self._now

    def reach(self, instant: float) -> None:
        self._now = max(self._now, instant)

    def free(self) -> Callable[[], float]:
        """A much quicker `read`, for a clock that is never made to `reach`."""
        return itertools.count(self._now + self._step, self._step).__next__
