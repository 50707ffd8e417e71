"""The periodic calls of an agent."""

import math
from collections.abc import Callable
from typing import Any

from cams._node.core import Core


class Timers:
    def __init__(self, core: Core, now: float) -> None:
        self._core = core
        self._due: dict[Callable[[], Any], float] = {handler: now + period for period, handler in core.timers}
        self.due_at = min(self._due.values(), default=math.inf)

    def fire(self, now: float) -> None:
        for period, handler in self._core.timers:
            if self._due[handler] <= now:
                # Keep the beat, but never make up for missed beats in a burst.
                following = self._due[handler] + period
                self._due[handler] = following if following > now else now + period
                self._core.call(handler)
        self.due_at = min(self._due.values(), default=math.inf)
