"""How many bytes of a transfer may be under way, judged by how long its pieces take. No I/O.

TCP alone would fill the queue before a link's narrowest point, and every tick would wait in it. A window
of what the link itself holds, and a little more, keeps the link busy and the queue short.
"""

import math
from collections import deque
from itertools import islice

QUEUE_TARGET = 0.02
"""Seconds that a transfer may add to the delay of a steady link."""
_JITTERY_TARGET = 0.08
"""The most that it may add where jitter hides a shorter queue, if it is urgent."""
_SIZE = (8 << 10, 8 << 20)
_SMALLEST_PIECE = 2 << 10
_SAMPLES = 128


class Window:
    def __init__(self, *, is_urgent: bool) -> None:
        self._most = _JITTERY_TARGET if is_urgent else QUEUE_TARGET
        self.size = 2.0 * _SIZE[0]
        self._shortest = math.inf
        self._jitter = 0.0
        self._newest_first: deque[float] = deque(maxlen=_SAMPLES)

    @property
    def piece(self) -> int:
        """What the link carries in a fifth of the target: a larger piece would be a queue in itself."""
        return max(_SMALLEST_PIECE, int(self.size * QUEUE_TARGET / 5 / (self._shortest + QUEUE_TARGET)))

    def measure(self, round_trip: float, size: int) -> None:
        """Take the time that one piece took, from the request."""
        samples, round_trip = self._newest_first, max(round_trip, 1e-6)
        if samples:  # A queue grows and shrinks smoothly, and jitter does not.
            self._jitter += (abs(round_trip - samples[0]) - self._jitter) / 32
        samples.appendleft(round_trip)
        self._shortest = min(self._shortest, round_trip)
        target = min(max(QUEUE_TARGET, 6 * self._jitter), self._most)
        allowed, lately = self._shortest + target, min(islice(samples, 4))
        if lately < allowed - target / 2:
            growth = min(max(allowed / lately - 1, 0.5), 1.0)
        elif lately < allowed:
            growth = allowed / lately - 1
        else:  # A lost packet holds up the pieces behind it too. Only a queue holds up all for long.
            growth = min(allowed / min(samples) - 1, 0.0) / 3
        self.size = min(max(self.size + size * growth, _SIZE[0]), _SIZE[1])
