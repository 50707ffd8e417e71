"""One attempt at one level, from a fresh server and a fresh society to a result and a trace."""

import time
import traceback
from contextlib import ExitStack

import msgspec

import cams
from dca_nodes.errors import BadInput, Failure
from dca_nodes.evaluation import lockstep
from dca_nodes.evaluation.traces import Author
from dca_nodes.evaluation.tracing import TRACED, Tracer
from dca_nodes.games.quake2.campaign import Course, Outcome, judge, ladder_course
from dca_nodes.games.quake2.server import Server
from dca_nodes.messages import Recollection

SILENT_STEPS = 5


class Job(msgspec.Struct, frozen=True):
    society: cams.Society
    level: int | Course
    """A place on the ladder, or any other course."""
    seed: int = 1
    time_limit: float | None = None
    processes: bool = False
    memory: str = ""
    """A file of long-term memory to start from and add to. Without one, memory starts empty."""

    @property
    def label(self) -> int | str:
        return self.level if isinstance(self.level, int) else self.level.name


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


def run_job(job: Job) -> Done:
    """Play the level. Whatever goes wrong becomes the result, so that the other levels go on."""
    began = time.monotonic()
    try:
        outcome, trace = _attempt(job)
    except (BadInput, Failure, cams.CamsError) as error:
        return Done(Result(job.label, error=str(error)))
    except Exception:
        return Done(Result(job.label, error=traceback.format_exc()))
    wall_seconds = round(time.monotonic() - began, 3)
    found = outcome.verdict == "found"
    return Done(
        Result(job.label, found, outcome.verdict, outcome.frames, outcome.health, wall_seconds), trace
    )


def _attempt(job: Job) -> tuple[Outcome, bytes]:
    level = job.level
    course = level if isinstance(level, Course) else ladder_course(level, job.seed, job.time_limit)
    place = () if isinstance(level, Course) else (level, job.seed)
    tracer = Tracer()
    with ExitStack() as stack:
        server = stack.enter_context(Server(lockstep=True, deathmatch=course.deathmatch))
        server.load(course.name, course.bsp)
        society = lockstep.for_lockstep(_independent(job), server, processes=job.processes)
        if job.processes:
            live = stack.enter_context(cams.launch(society.with_name("trial"), strict=True))
            outcome = _play(server, lockstep.Seat(live, *TRACED), course, tracer)
            _check_nodes(live.client.ps())
        else:
            runner = stack.enter_context(cams.Runner(society))
            outcome = _play(server, lockstep.Seat(runner, *TRACED), course, tracer)
    return outcome, tracer.trace(Author("society", job.society.name), course, outcome, *place).encode()


def _check_nodes(status: cams.Status) -> None:
    """The runtime plays on past a node that crashes, which would pass for the society's own result."""
    for node in status.nodes:
        if node.restarts or node.error:
            raise Failure(f"the node {node.name} crashed or hung. {node.error}".strip())


def _independent(job: Job) -> cams.Society:
    """The society with nothing carried in from other runs, and nothing left to them, but the job's memory."""
    society = job.society
    for name in society.nodes:
        society = society.edited(name, keep=False)
    for name in society.senders(Recollection):
        society = society.configure(name, file=job.memory or ":memory:")
    return society


def _play(server: Server, seat: lockstep.Seat, course: Course, tracer: Tracer) -> Outcome:
    tracer.take(*lockstep.join(server, [seat]))
    assert seat.view
    episode, silent = seat.view.episode, 0
    while (outcome := judge(seat.view, course)) is None:
        tick = seat.tick
        tracer.take(*lockstep.step(server, [seat]))
        if seat.view is None or seat.view.episode != episode:
            raise Failure("the player left the level, by an exit or because the body was restarted")
        silent = silent + 1 if seat.tick == tick else 0
        if silent >= SILENT_STEPS:
            server.check()
            raise Failure("the body stopped showing frames; the player may have left the level by an exit")
    return outcome
