"""dca experiment"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dca_nodes.cli.options import Jobs, Json, Limit, Scheduler, Seed
from dca_nodes.cli.output import traces_of
from dca_nodes.cli.report import report
from dca_nodes.cli.trial import check_played, play_jobs
from dca_nodes.errors import BadInput
from dca_nodes.evaluation.experiment import SEED, SOCIETIES, load_player, reference_players


def experiment(
    societies: Annotated[
        list[str] | None, Argument(metavar="[SOCIETY]...", help=f"Default: {', '.join(SOCIETIES)}.")
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where all goes; give it again to resume.")] = Path(
        "results", "experiment"
    ),
    people: Annotated[
        list[Path] | None, Option(metavar="TRACES", help="Traces of humans, or folders. May repeat.")
    ] = None,
    reference: Annotated[
        list[str] | None,
        Option(
            metavar="SOCIETY",
            help="One more reference player: any society, or planner-random-NN. May repeat.",
        ),
    ] = None,
    levels: Annotated[str, Option(help="Ladder levels, such as 1-10,42.")] = "all",
    seed: Seed = SEED,
    limit: Limit = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    as_json: Json = False,
) -> None:
    """Repeat Youngblood and Holder's experiment: play the ladder with each society, and report.

    On levels that none of --people played, three noisy planners are the reference players, with
    any that --reference adds.

    Example: dca experiment --levels 1-20 --out results/experiment
    """
    from dca_nodes.evaluation.metrics.clustering import MOST_PLAYERS
    from dca_nodes.evaluation.report.attempts import read_attempt
    from dca_nodes.evaluation.trials import Job, ResultsFolder
    from dca_nodes.games.registry import find_game
    from dca_nodes.match.societies import body_of

    numbers = find_game().parse_levels(levels)
    humans = [read_attempt(path) for path in traces_of(people or ())]
    if bot := next((it for it in humans if it.player.kind != "human"), None):
        raise BadInput(f"{bot.source} was played by the society {bot.player.name}; leave it out of --people")
    covered = {it.header.level for it in humans if it.header.seed == seed}
    players, substitutes = [load_player(name) for name in societies or SOCIETIES], reference_players()
    for society in map(load_player, reference or ()):
        if society not in substitutes:
            substitutes.append(society)
    if not societies:
        players = [society for society in players if society not in substitutes]
    names = [society.name for society in [*players, *substitutes]]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise BadInput(
            f"two of the players are called {twice}, which names their results; rename or drop one"
        )
    if len(names) > MOST_PLAYERS:
        raise BadInput(f"{len(names)} players are over the limit of {MOST_PLAYERS}; give fewer")

    # Every folder is checked before the first level is played.
    folders: dict[str, ResultsFolder] = {}
    for society in [*players, *substitutes]:
        body_of(society)
        wanted = [number for number in numbers if society in players or number not in covered]
        if work := [Job(society, number, seed, limit) for number in wanted]:
            folders[society.name] = ResultsFolder(out / f"seed-{seed}" / society.name, work)
    for name, folder in folders.items():
        folder.forget_untraced()
        print(f"{name}: {len(folder.to_do())} of {len(folder.jobs)} levels to play", file=sys.stderr)
        play_jobs(folder, jobs, scheduler, out)
    for folder in folders.values():
        check_played(folder, out)

    traces = {name: [it.trace_path(job.label) for job in it.jobs] for name, it in folders.items()}
    report(
        [*(path for society in players for path in traces[society.name]), *(it.source for it in humans)],
        [path for society in substitutes for path in traces.get(society.name, ())],
        out=out / f"seed-{seed}" / "report.html",
        as_json=as_json,
    )
