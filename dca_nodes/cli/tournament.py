"""dca tournament"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dca_nodes.cli import options
from dca_nodes.cli.output import print_json, print_lateness, print_notes, print_table, progress_bar
from dca_nodes.errors import Failure

if TYPE_CHECKING:
    from dca_nodes.evaluation.tournament import Standings


def tournament(
    players: Annotated[
        list[str],
        Argument(metavar="PLAYER PLAYER...", help="A shipped society, a TOML file or builtin:SKILL."),
    ],
    seeds: Annotated[int, Option(metavar="N", help="How many on each map. A pair plays twice on each.")] = 8,
    minutes: Annotated[float, Option(metavar="GAME_MINUTES", help="How long each game lasts.")] = 2,
    maps: Annotated[
        list[str] | None,
        Option("--map", metavar="FILE", help="As for a duel. May repeat. Default: the game's first three."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The first seed.")] = 1,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where results go; give it again to resume.")
    ] = None,
    game_name: options.GameName = None,
    aim: options.Aim = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
    log: options.Log = None,
) -> None:
    """Play everyone against everyone, over maps and with sides exchanged, and rate them with 95% intervals.

    Example: dca tournament planner reflex mine.toml --seeds 8 --out results/first

    Example: dca tournament full builtin:3 builtin:5 --game openarena --map oa_dm1
    """
    from dca_nodes.evaluation.tournament.output import PAGE
    from dca_nodes.evaluation.tournament.running import TournamentWarning, run_tournament

    folder = out or options.new_folder("tournament")
    with progress_bar(folder, every=1) as show, warnings.catch_warnings():
        warnings.simplefilter("ignore", TournamentWarning)  # The notes say the same.
        standings = run_tournament(
            players,
            folder,
            seeds=seeds,
            minutes=minutes,
            maps=maps or (),
            game=game_name,
            aim=aim,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            progress=show,
        )
    if as_json:
        print_json(standings, out=folder)
    else:
        _print_standings(standings)
        print(f"Report: {folder / PAGE}")
    print_notes(standings.notes)
    if failed := next((it for it in standings.games if it.error), None):
        raise Failure(
            f"repeat the command with --out {folder} to try the failed games again. {failed.first} against"
            f" {failed.second} on {failed.map}, seed {failed.seed}: {failed.error}"
        )


def _print_standings(standings: "Standings") -> None:
    def figure(value: float | None, form: str) -> str:
        return "-" if value is None else format(value, form)

    if not standings.ratings:
        return
    print_table(
        ("player", "rating", "95% interval", "won", "drawn", "lost", "accuracy", "dealt", "taken"),
        *(
            (it.name, f"{it.rating:.0f}", f"{it.low:.0f} to {it.high:.0f}", it.wins, it.draws, it.losses,
             figure(it.accuracy, ".0%"), figure(it.damage_dealt, ".0f"), figure(it.damage_taken, ".0f"))
            for it in standings.ratings
        ),
    )  # fmt: skip
    print("Accuracy, and damage in a minute, are each society's own count from its percepts.\n")
    print_table(
        ("pair", "won", "drawn", "lost", "margin", "95% interval"),
        *(
            (f"{it.player} against {it.opponent}", it.wins, it.draws, it.losses, f"{it.margin:+.1f}",
             "-" if it.low is None else f"{it.low:+.1f} to {it.high:+.1f}")
            for it in standings.pairs
        ),
    )  # fmt: skip
    print()
    print_lateness(standings.lateness)
