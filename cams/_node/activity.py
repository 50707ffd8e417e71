"""What a node process notes of its own calls, for `cams ps` and `cams timeline`."""

import time
from collections import deque
from typing import Any

from cams._wire.control import Activity, Lapse, Span
from cams._wire.packets import encode

CALLS_IN_A_REPORT = 1000
NOTABLE = 0.001
"""A call outside ticks is noted only if it takes as long as this."""


class CallLog:
    """The data path only appends to these. The rest is done at each report."""

    def __init__(self) -> None:
        self._tick = 0
        self.durations: deque[float] = deque(maxlen=512)
        self.calls: deque[tuple[int | None, Any, str, float, float, float | None, float, float]] = deque(
            maxlen=CALLS_IN_A_REPORT
        )
        """Each as `Span` has it, but with the handler itself, and by the monotonic clock."""

    def latency(self) -> tuple[float, float, float]:
        durations = sorted(self.durations) or [0.0]
        median, high, highest = (durations[int(share * len(durations))] for share in (0.5, 0.95, 0.99))
        return median, high, highest

    def take(self, lapses: deque[Lapse]) -> Activity | None:
        """All that is new since the last call."""
        shift = time.time() - time.monotonic()
        calls = [
            Span(tick, _name(handler), sender, opened + shift, used, sent_at, began + shift, ended + shift)
            for tick, handler, sender, opened, used, sent_at, began, ended in self.calls
            if tick is not None or ended - began >= NOTABLE
        ]
        # From the last report's tick, so that the ticks which a long call made it skip lead here.
        ticks = [each for each in (self._tick, *(call.tick for call in calls)) if each] or [0]
        self._tick = max(ticks)
        activity = Activity(min(ticks), max(ticks), encode(calls), list(lapses)) if calls or lapses else None
        self.calls.clear()
        lapses.clear()
        return activity


def _name(handler: object) -> str:
    return str(getattr(getattr(handler, "func", handler), "__name__", "a callback"))
