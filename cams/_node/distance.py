"""How long a tick's packets spend between hosts. That time is charged to no one's budget."""

from collections import deque

DISTANCE_LIMIT = 1.0
_SAMPLES = 15


class Distance:
    """The median of the latest transit times, so that one stall does not lengthen every wait."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._samples: deque[float] = deque(maxlen=_SAMPLES)

    def measure(self, transit: float) -> None:
        self._samples.append(min(max(transit, 0.0), DISTANCE_LIMIT))
        self.seconds = sorted(self._samples)[len(self._samples) // 2]
