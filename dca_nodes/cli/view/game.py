"""What an onlooker knows of the game so far."""

import time
from collections import deque

import cams
from cams.commands import printable
from dca_nodes.games.quake2.campaign import Outcome
from dca_nodes.games.quake2.messages import Level, View
from dca_nodes.messages import Action, Died, Killed, Kind, Picked, Situation
from dca_nodes.problems import problems_of

WATCHED = (Level, View, Situation, Action, Picked, Killed, Died)
SILENCE_SECONDS = 2.0


class Game:
    def __init__(self, society: str, body: str) -> None:
        self._body = body
        self._seen_at = -SILENCE_SECONDS
        self.society = society
        self.title = ""
        self.level: Level | None = None
        self.situation: Situation | None = None
        self.action = Action()
        self.status: cams.Status | None = None
        self.outcomes: list[Outcome] = []
        self.kills = self.deaths = 0
        self.news: deque[str] = deque(maxlen=100)

    def take(self, message: cams.Message) -> None:
        match message:
            case Situation():
                self.situation, self._seen_at = message, time.monotonic()
            case Action():
                self.action = message
            case Level():
                self.level = message
            case Picked(kind=kind, name=name) if kind is not Kind.GOAL:
                self.news.append(f"picked up {printable(name)}")
            case Killed():
                self.kills += 1
                self.news.append("killed an enemy")
            case Died():
                self.deaths += 1
                self.news.append("died")

    def doing(self) -> str:
        """The active layer, whose it is, and why."""
        action = self.action
        if not action.winners:
            return "no decider has answered"
        because = f": {action.why}" if action.why else ""
        return printable(f"{next(iter(action.winners.values()))} / {action.layer}{because}")

    def waiting(self) -> str:
        """Why no frames are coming, in the body's words. Empty while they are."""
        if time.monotonic() - self._seen_at < SILENCE_SECONDS:
            return ""
        statuses = (
            [node.status for node in self.status.nodes if node.name == self._body] if self.status else []
        )
        return printable("".join(statuses)) or "joining the game"

    def problems(self) -> list[str]:
        return list(map(printable, problems_of(self.status))) if self.status else []

    def delays(self) -> list[str]:
        """Those that have been measured, such as "action age 130 ms"."""
        if (status := self.status) is None:
            return []
        times = [("action age", status.ticks.age), ("server round trip", status.ticks.round_trip)]
        times += [(f"{host.name} round trip", host.round_trip) for host in status.hosts]
        return [f"{what} {1000 * seconds:.0f} ms" for what, seconds in times if seconds is not None]

    def summary(self) -> str:
        parts = [f"kills {self.kills}, deaths {self.deaths}"]
        if self.outcomes:
            found = sum(outcome.verdict == "found" for outcome in self.outcomes)
            parts.insert(0, f"found the CD in {found} of {len(self.outcomes)} levels played to the end")
        if status := self.status:
            parts.append(f"{status.ticks.total} ticks, {status.ticks.missed} missed")
            parts.append(f"{len(status.nodes)} nodes, {sum(node.restarts for node in status.nodes)} restarts")
        return f"{self.society}: {'; '.join(parts)}"
