"""dca trial"""

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from dca_nodes.cli import options
from dca_nodes.cli.output import print_json, print_lateness, print_table, progress_bar
from dca_nodes.cli.setup import compile_once
from dca_nodes.errors import BadInput, Failure

if TYPE_CHECKING:
    from dca_nodes.evaluation.trials import ResultsFolder


def trial(
    society: options.SocietyName,
    levels: Annotated[
        str | None, Option(help="Ladder levels, such as 1-10,42. Default: all, unless --map is given.")
    ] = None,
    seed: options.Seed = 1,
    maps: Annotated[
        list[str] | None, Option("--map", metavar="FILE", help="A .bsp, or ARCHIVE:NAME. May repeat.")
    ] = None,
    limit: options.Limit = None,
    processes: Annotated[bool, Option("--processes", help="Run each node as its own process.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where results go; give it again to resume.")
    ] = None,
    memory: Annotated[
        Path | None, Option(metavar="FILE", help="Long-term memory to start from and add to.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    demos: options.DemoFolder = None,
    game_name: options.GameName = None,
    as_json: options.Json = False,
    aim: options.Aim = None,
    log: options.Log = None,
) -> None:
    """Let a society find the CD in level after level, in lockstep, and keep results and traces.

    Example: dca trial planner --levels 1-20 --out results/planner
    """
    from msgspec.structs import replace

    from dca_nodes.evaluation.lateness import summed
    from dca_nodes.evaluation.trials import Job, ResultsFolder
    from dca_nodes.games.api import Ability, Map
    from dca_nodes.games.registry import game_of
    from dca_nodes.match.observers import Demos

    game, (mind,), _ = options.load_players([society], game_name)
    game.require(Ability.LOCKSTEP, "a trial needs that, so choose another --game")
    mind = Demos(game, demos).prepare(options.aimed(mind, aim))
    numbers = [] if maps and levels is None else game.parse_levels("all" if levels is None else levels)
    played: list[int | Map] = [*numbers, *(game.read_map(source).within(limit) for source in maps or ())]
    kept = str(memory.expanduser().absolute()) if memory else ""
    variant = "" if game is game_of(mind) else game.name
    work = [Job(mind, level, seed, limit, processes, kept, variant) for level in played]
    if len({job.label for job in work}) < len(work):
        raise BadInput("two of the maps have the same name, which names their results; rename one")
    folder = ResultsFolder(out or options.new_folder(mind.name), work)
    play_jobs(folder, jobs, scheduler, folder.path)

    results = folder.results()
    if as_json:
        print_json(results, out=folder.path)
    else:
        rows = (
            (it.level, it.verdict, f"{it.frames / game.rate:.1f}", it.health, f"{it.wall_seconds:.1f}")
            for it in results.levels
        )
        print_table(("level", "result", "game s", "health", "wall s"), *rows)
        print_lateness(summed(replace(it, name=mind.name) for it in results.lateness))
        print(f"{mind.name} completed {results.completed} of {len(results.levels)}. Traces: {folder.path}")
    check_played(folder, folder.path)


def play_jobs(folder: "ResultsFolder", workers: int | None, scheduler: str | None, out: Path) -> None:
    """Play what the folder lacks. `out` is the folder with which the user would resume."""
    from dca_nodes.evaluation.trials import on_cluster, on_this_machine

    if not (to_do := folder.to_do()):
        return
    if not scheduler:
        to_do[0].game.install()
        compile_once()
    # A lockstep server sleeps through much of each frame, so a core has room for more than one.
    workers = workers or len(os.sched_getaffinity(0)) * (1 if to_do[0].processes else 2)
    ends = on_cluster(to_do, scheduler) if scheduler else on_this_machine(to_do, workers)
    total = len(folder.jobs)
    with progress_bar(out, every=1) as show, closing(ends):
        for played, done in enumerate(ends, total - len(to_do) + 1):
            folder.add(done)
            show(f"level {done.result.level}: {done.result.verdict}; played", played, total)


def check_played(folder: "ResultsFolder", out: Path) -> None:
    if failed := [result for result in folder.results().levels if result.error]:
        raise Failure(
            f"{len(failed)} of {len(folder.jobs)} levels could not be played; repeat the command with --out"
            f" {out} to try them again. Level {failed[0].level}: {failed[0].error}"
        )
