"""Keeps a duel's scores: those of societies by their percepts, and the rest by the server's account."""

import hashlib
from collections.abc import Iterable, Sequence

from dca_nodes.evaluation.duel.fighting import Fighting
from dca_nodes.evaluation.duel.scores import Scores
from dca_nodes.evaluation.duel.visitors import visitors_among
from dca_nodes.games.api import Board, Scoreboard, Session, Tally
from dca_nodes.match.lineup import Place


class Scorer:
    def __init__(self, session: Session, places: Sequence[Place], scores: Scores, minutes: float) -> None:
        self.seen = [Fighting(60 * minutes) for it in places if it.seat is not None]
        """An observer for each society."""
        self._session, self._places, self._scores, self._minutes = session, places, scores, minutes
        self._start = Scoreboard({})
        self._rosters: set[tuple[str, ...]] = set()

    def start(self) -> None:
        """Call once all have joined. What the server has counted until then is left out."""
        self._start = self._session.scoreboard() or self._start

    def update(self, seconds: float, shown: Iterable[Board]) -> None:
        """`shown` is what the societies are told of the match."""
        scores, board = self._scores, self._session.scoreboard() or Scoreboard({})
        scores.minutes = self._minutes if seconds > 60 * self._minutes - 1e-6 else seconds / 60
        now = round(60 * scores.minutes, 3)
        for number, (place, record) in enumerate(zip(self._places, scores.players, strict=True), 1):
            tally = _tally(board, number)
            if tally:
                before = _tally(self._start, number) or Tally()
                tally = Tally(*(new - old for new, old in zip(tally, before, strict=True)))
                record.suicides, record.server_score = tally.suicides, tally.score
            if place.seat is not None:
                seen = self.seen[place.seat]
                record.kill_times, record.death_times = seen.kills, seen.deaths
                record.shots, record.hits = seen.shots, seen.hits
                record.damage_dealt, record.damage_taken = seen.damage_dealt, seen.damage_taken
                if not tally:
                    record.suicides, record.server_score = seen.suicides, seen.score
            elif tally:
                record.kill_times += [now] * (tally.kills - record.kills)
                record.death_times += [now] * (tally.deaths - record.deaths)
            record.kills, record.deaths = len(record.kill_times), len(record.death_times)
            record.score = record.kills - record.deaths
        for roster in tuple(board.players), *(tuple(it.name for it in each.players) for each in shown):
            self._note_visitors(roster)
        for side, team in enumerate(scores.teams):
            if board.sides:
                team.score = board.sides[side] - (self._start.sides[side] if self._start.sides else 0)
            else:
                team.score = sum(it.server_score or 0 for it in scores.players if it.team == side)

    def _note_visitors(self, roster: tuple[str, ...]) -> None:
        if roster not in self._rosters:
            self._rosters.add(roster)
            found = visitors_among(roster, [it.name for it in self._scores.players])
            self._scores.visitors = list(dict.fromkeys([*self._scores.visitors, *found]))

    def digest(self) -> str:
        """Of each society's every frame, and everyone's kills and deaths. Empty if there were none."""
        times = [(it.kill_times, it.death_times) for it in self._scores.players]
        if not (self.seen or any(map(any, times))):
            return ""
        courses = [it.course.digest() for it in self.seen]
        return hashlib.sha256(repr((times, courses)).encode()).hexdigest()[:16]


def _tally(board: Scoreboard, number: int) -> Tally | None:
    """A game may shorten or tidy a name, so a player is known by the number that it begins with."""
    return next((tally for name, tally in board.players.items() if name.startswith(f"{number}-")), None)
