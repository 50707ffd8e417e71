"""dca trial"""

import os
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cams
from dca_nodes.cli.options import Demos, Jobs, Json, Limit, Scheduler, Seed, SocietyName
from dca_nodes.cli.progress import progress_bar
from dca_nodes.cli.setup import compile_once
from dca_nodes.errors import BadInput, Failure

if TYPE_CHECKING:
    from dca_nodes.evaluation.trials import Ledger


def trial(
    society: SocietyName,
    levels: Annotated[
        str | None, typer.Option(help="Ladder levels, such as 1-10,42. Default: all, unless --map is given.")
    ] = None,
    seed: Seed = 1,
    maps: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FILE", help="A .bsp, or PAK:maps/NAME.bsp. May repeat."),
    ] = None,
    limit: Limit = None,
    processes: Annotated[bool, typer.Option("--processes", help="Run each node as its own process.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where results go; give it again to resume.")
    ] = None,
    memory: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Long-term memory to start from and add to.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    demos: Demos = None,
    as_json: Json = False,
) -> None:
    """Let a society find the CD in level after level, in lockstep, and keep results and traces.

    Example: dca trial planner --levels 1-20 --out results/planner
    """
    import msgspec

    from dca_nodes.evaluation.roles import body_of, recording
    from dca_nodes.evaluation.trials import Job, Ledger
    from dca_nodes.games.quake2.campaign import Course, map_course
    from dca_nodes.games.quake2.levels import parse_levels

    mind = recording(cams.load_society(society), demos)
    body_of(mind)
    courses: list[int | Course] = (
        [] if maps and levels is None else [*parse_levels("all" if levels is None else levels)]
    )
    courses += [map_course(source, limit) for source in maps or ()]
    kept = str(memory.expanduser().absolute()) if memory else ""
    work = [Job(mind, course, seed, limit, processes, kept) for course in courses]
    if len({job.label for job in work}) < len(work):
        raise BadInput("two of the maps have the same name, which names their results; rename one")
    ledger = Ledger(
        out or Path("results", f"{mind.name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"), work
    )
    play_jobs(ledger, jobs, scheduler, ledger.folder)

    results = ledger.results()
    if as_json:
        print(msgspec.json.encode(msgspec.to_builtins(results) | {"out": str(ledger.folder)}).decode())
    else:
        _print_table(ledger)
    check_played(ledger, ledger.folder)


def play_jobs(ledger: "Ledger", workers: int | None, scheduler: str | None, out: Path) -> None:
    """Play what the ledger lacks. `out` is the folder with which the user would resume."""
    from dca_nodes.evaluation.trials import on_cluster, on_this_machine
    from dca_nodes.games.quake2.install import find_server

    if not (to_do := ledger.to_do()):
        return
    if not scheduler:
        find_server()
        compile_once()
    # A lockstep server sleeps through much of each frame, so a core has room for more than one.
    workers = workers or len(os.sched_getaffinity(0)) * (1 if to_do[0].processes else 2)
    ends = on_cluster(to_do, scheduler) if scheduler else on_this_machine(to_do, workers)
    total = len(ledger.jobs)
    with progress_bar(out, lines=total) as show, closing(ends):
        for played, done in enumerate(ends, total - len(to_do) + 1):
            ledger.enter(done)
            show(f"level {done.result.level}: {done.result.verdict}; played", played, total)


def check_played(ledger: "Ledger", out: Path) -> None:
    if failed := [result for result in ledger.results().levels if result.error]:
        raise Failure(
            f"{len(failed)} of {len(ledger.jobs)} levels could not be played; repeat the command with --out"
            f" {out} to try them again. Level {failed[0].level}: {failed[0].error}"
        )


def _print_table(ledger: "Ledger") -> None:
    results = ledger.results()
    print(f"{'level':>12}  {'result':<12}{'game s':>8}{'health':>8}{'wall s':>8}")
    for it in results.levels:
        print(f"{it.level:>12}  {it.verdict:<12}{it.frames / 10:>8.1f}{it.health:>8}{it.wall_seconds:>8.1f}")
    print(
        f"{results.society} completed {results.completed} of {len(results.levels)}. Traces: {ledger.folder}"
    )
