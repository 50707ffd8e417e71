"""The result of a duel: who killed and died when."""

import bisect
from collections.abc import Iterable

import msgspec

import cams
from dca_nodes.messages import Died, Killed

VERSION = 1


class Record(msgspec.Struct):
    """One player's. Times are game seconds."""

    society: str
    name: str
    """Unique in the duel, such as "1-falcon"."""
    kills: int = 0
    deaths: int = 0
    score: int = 0
    """Kills minus deaths."""
    kill_times: list[float] = []
    death_times: list[float] = []

    def count(self, messages: Iterable[cams.Message], time: float) -> None:
        for message in messages:
            if isinstance(message, Killed):
                self.kill_times.append(round(time, 1))
            elif isinstance(message, Died):
                self.death_times.append(round(time, 1))
        self.kills, self.deaths = len(self.kill_times), len(self.death_times)
        self.score = self.kills - self.deaths

    def kills_between(self, start_minute: float, end_minute: float) -> int:
        start, end = (bisect.bisect(self.kill_times, 60 * minute) for minute in (start_minute, end_minute))
        return end - start


class Scores(msgspec.Struct):
    map: str
    minutes: float
    """Game minutes played."""
    seed: int
    players: list[Record]
    shuffle_at: float | None = None
    slots: tuple[int, ...] | None = None
    """The weapon behind each slot after the shuffle."""
    version: int = VERSION
