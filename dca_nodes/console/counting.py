"""Counts a running society's kills and deaths, whether or not a page is looking."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import cams
from dca_nodes.console.curves import Chart, Course, chart_of
from dca_nodes.console.steering import Roles
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.duel.posting import Standing
from dca_nodes.games.address import parse_address
from dca_nodes.games.api import Game
from dca_nodes.messages import Died, Killed, Moved, Percept

COUNTED: tuple[type[cams.Message], ...] = (Percept, Killed, Died)
"""A tap that keeps only the newest state still holds every event."""
PROMPT_SECONDS = 3.0
"""A count that begins within this much play is taken to be whole."""
_LONGEST_GAP = 60.0


class Count:
    def __init__(self, name: str, source: str) -> None:
        self.course = Course(name, source)
        self.server: object = None
        """Equal for societies on one server. None for one that has a server to itself."""
        self.ticks = 0
        """How many the society has had."""
        self.standing: Standing | None = None
        """The scores of the duel that it plays in."""
        self.began, self.seen_at = math.inf, -math.inf
        """When it began to play and when it last did, by this process's clock."""
        self._last: Percept | None = None

    def take(self, batch: Iterable[cams.Seen]) -> None:
        for seen in batch:
            match seen.message:
                case Percept() as now:
                    self._advance(now)
                case Killed():
                    self.course.kills.append(self.course.end)
                case Died():
                    self.course.deaths.append(self.course.end)

    def played_with(self, other: "Count") -> bool:
        overlap = self.began <= other.seen_at and other.began <= self.seen_at
        return overlap and (other is self or (self.server is not None and self.server == other.server))

    def _advance(self, now: Percept) -> None:
        course, before, self._last, self.seen_at = self.course, self._last, now, time.monotonic()
        if before is None:
            course.start = course.end = self.ticks * now.period
            course.is_partial = course.start > PROMPT_SECONDS
            self.began = self.seen_at - course.start
        elif before.episode == now.episode and 0 < now.time - before.time < _LONGEST_GAP:
            course.end += now.time - before.time


def server_of(roles: Roles, game: Game) -> object:
    """For `Count.server`."""
    for body in roles.senders(Moved):
        with suppress(BadInput):
            host, port = parse_address(str(roles.society.nodes[body].config.get("server", "")), game.port)
            return game.name, "localhost" if host in ("127.0.0.1", "::1") else host.lower(), port
    return None


def chart_for(own: Count, counts: Mapping[str, Count]) -> Chart | None:
    """Of the game in which a society plays. `counts` are by the ids of their runs."""
    if own.standing:
        names = own.standing.players
        return _duel_chart(
            own.standing, {names[run]: counts[run].course.source for run in names.keys() & counts}
        )
    players = sorted(filter(own.played_with, counts.values()), key=lambda it: it.began)
    if not players:
        return None
    return chart_of([it.course for it in players], delays=[it.began - players[0].began for it in players])


def _duel_chart(standing: Standing, sources: Mapping[str, str]) -> Chart:
    end = 60 * standing.scores.minutes

    def timed(times: Sequence[float], total: int) -> list[float]:
        """Some games tell of their own bots only at the end."""
        return [*times, *[end] * (total - len(times))]

    courses = [
        Course(
            it.name,
            sources.get(it.name, ""),
            0.0,
            end,
            timed(it.kill_times, it.kills),
            timed(it.death_times, it.deaths),
        )
        for it in standing.scores.players
    ]
    return chart_of(courses, "These are the duel's own scores.")
