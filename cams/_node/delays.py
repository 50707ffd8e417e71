"""How long packets take to come from each peer. Time is passed in."""

import statistics
from collections import defaultdict, deque

_SAMPLES = 15
_FRESH_SECONDS = 5.0


class Delays:
    """Arrival by this host's clock less sending by the peer's. Attention takes out the clocks' difference."""

    def __init__(self) -> None:
        self._samples: dict[str, deque[tuple[float, float]]] = defaultdict(lambda: deque(maxlen=_SAMPLES))

    def note(self, peer: str, sent_at: float, now: float) -> None:
        self._samples[peer].append((sent_at, now))

    def lately(self, now: float) -> dict[str, float]:
        """The median for each peer. One that has been silent for a while is left out."""
        medians = {}
        for peer, samples in list(self._samples.items()):
            if fresh := [came - sent for sent, came in samples if now - came < _FRESH_SECONDS]:
                medians[peer] = statistics.median(fresh)
            else:
                del self._samples[peer]
        return medians
