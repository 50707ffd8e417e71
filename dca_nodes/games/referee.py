"""Find the CD: the verdict on each level, and the change to the next."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from dca_nodes.games.api import Map, Session, Snapshot

Verdict = Literal["found", "died", "out of time"]


class Outcome(NamedTuple):
    title: str
    verdict: Verdict
    seconds: float
    health: int

    def __str__(self) -> str:
        what = "found the CD" if self.verdict == "found" else self.verdict
        return f"{self.title}: {what} after {self.seconds:.1f} s, with {self.health} health"


def judge(now: Snapshot, played: Map) -> Outcome | None:
    """None while the level is still being played."""
    if now.alive and not now.has_goal and now.time < played.time_limit:
        return None
    verdict: Verdict = "found" if now.has_goal else "out of time" if now.alive else "died"
    return Outcome(played.title, verdict, now.time, max(now.health, 0))


class Referee:
    """Gives each episode one verdict, and then loads the next of the `following` maps."""

    def __init__(self, session: Session, played: Map, following: Iterable[Map] = ()) -> None:
        self.map = played
        self.outcomes: list[Outcome] = []
        self.is_over = False
        self.is_waiting = False
        """Whether the level has yet to begin, as when a person has not taken the controls."""
        self._session, self._following = session, iter(following)
        self._judged: int | None = None

    @property
    def searches(self) -> list[Outcome]:
        """The `outcomes`, unless the map is for deathmatch, where a life is no search for a CD."""
        return [] if self.map.deathmatch else self.outcomes

    def follow(self, now: Snapshot) -> Outcome | None:
        if self.is_over or now.episode == self._judged or (outcome := judge(now, self.map)) is None:
            return None
        self._judged = now.episode
        self.outcomes.append(outcome)
        if following := next(self._following, None):
            self.map = following
            self._session.load(following)
        else:
            self.is_over = True
        return outcome
