"""One attempt at one level, from a fresh server and a fresh society to a result and a trace."""

import time
from typing import Self

import msgspec

import cams
from dca_nodes.errors import Failure
from dca_nodes.evaluation.lateness import Lateness, lateness_of
from dca_nodes.games.api import Game, Hosting, Map
from dca_nodes.games.maps import MAP_TIME_LIMIT
from dca_nodes.games.referee import Outcome
from dca_nodes.games.registry import find_game, game_of
from dca_nodes.games.traces import Author, Trace
from dca_nodes.match.loop import Match
from dca_nodes.match.observers import Verdicts
from dca_nodes.match.players import seeded
from dca_nodes.match.societies import without_past
from dca_nodes.match.tracer import Tracer


class Job(msgspec.Struct, frozen=True):
    society: cams.Society
    level: int | Map
    """A place on the ladder, or any other map."""
    seed: int = 1
    time_limit: float | None = None
    processes: bool = False
    memory: str = ""
    """A file of long-term memory to start from and add to. Without one, memory starts empty."""
    variant: str = ""
    """The game, if it only shares the society's body, as a mod may."""

    @property
    def game(self) -> Game:
        return find_game(self.variant) if self.variant else game_of(self.society)

    @property
    def label(self) -> int | str:
        return self.level if isinstance(self.level, int) else self.level.name

    @property
    def game_seconds(self) -> float:
        return self.level.time_limit if isinstance(self.level, Map) else self.time_limit or MAP_TIME_LIMIT

    def run(self) -> "Done":
        return _attempt(self)

    def failed(self, error: str) -> "Done":
        return Done(Result(self.label, error=error))


class Result(msgspec.Struct, frozen=True):
    level: int | str
    """The number on the ladder, or a map's name."""
    completed: bool = False
    verdict: str = "error"
    frames: int = 0
    health: int = 0
    wall_seconds: float = 0.0
    error: str = ""


class Done(msgspec.Struct, frozen=True):
    result: Result
    trace: bytes = b""
    lateness: Lateness | None = None

    @classmethod
    def of(cls, label: int | str, outcome: Outcome, trace: Trace, began: float) -> Self:
        frames, wall_seconds = round(outcome.seconds * trace.header.rate), round(time.monotonic() - began, 3)
        verdict = outcome.verdict
        result = Result(label, verdict == "found", verdict, frames, outcome.health, wall_seconds)
        return cls(result, trace.encode())


def _attempt(job: Job) -> Done:
    began, game, level = time.monotonic(), job.game, job.level
    played = level if isinstance(level, Map) else game.ladder_map(level, job.seed).within(job.time_limit)
    # On the ladder the level itself varies with the seed, and a society's own settings are left as they are.
    society = seeded(job.society, job.seed, settings=isinstance(level, Map))
    society, tracer = without_past(society, job.memory), Tracer(game, played)
    with game.host(played, Hosting(lockstep=True, seed=job.seed)) as session, Match(session) as match:
        verdicts = Verdicts(session, played)
        society = society.with_name("trial") if job.processes else society
        seat = match.seat(society, verdicts, tracer, processes=job.processes, purpose="a trial")
        match.join()
        first = seat.now
        try:
            match.play(
                lambda: verdicts.is_over or not (first and seat.now and seat.now.episode == first.episode)
            )
            if not verdicts.is_over:
                session.check()
                raise Failure("the player left the level, by an exit or because the body was restarted")
        except (Failure, cams.CamsError) as error:
            return Done(Result(job.label, frames=round(match.seconds * game.rate), error=str(error)))
        if seat.was_changed:
            raise Failure("the society was changed from outside, as by `cams swap`; play the level again")
        if isinstance(seat.live, cams.Launched):
            _check_nodes(seat.live.client.ps())
        lateness = lateness_of(str(job.label), seat)
    (outcome,) = verdicts.outcomes
    done = Done.of(job.label, outcome, tracer.traces(Author("society", job.society.name), outcome)[0], began)
    return msgspec.structs.replace(done, lateness=lateness)


def _check_nodes(status: cams.Status) -> None:
    """The runtime plays on past a node that crashes, which would pass for the society's own result."""
    for node in status.nodes:
        if node.restarts or node.error:
            raise Failure(f"the node {node.name} crashed or hung. {node.error}".strip())
