"""dca report"""

import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cams.commands import printable
from dca_nodes.cli.options import Json, MapFiles
from dca_nodes.cli.output import print_json, print_table, progress_bar
from dca_nodes.errors import BadInput

if TYPE_CHECKING:
    from dca_nodes.evaluation.report.comparison import Report
    from dca_nodes.evaluation.trials.participants import Participation
    from dca_nodes.games.api import Map


def report(
    traces: Annotated[list[Path], Argument(metavar="TRACES...", help="Traces, or folders of them.")],
    reference: Annotated[
        list[Path] | None,
        Option(metavar="TRACES", help="Players to compare with where no human played. May repeat."),
    ] = None,
    maps: MapFiles = None,
    out: Annotated[Path, Option(metavar="PAGE", help="The page; CSV goes beside it.")] = Path("report.html"),
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="For clustering over 12 players.")] = 0,
    as_json: Json = False,
) -> None:
    """Compare players with humans or a reference set, by Time-Score, clustering and manner.

    Example: dca report results/reflex results/planner people --out report.html
    """
    from dca_nodes.evaluation.report.attempts import read_attempt, with_one_name_each
    from dca_nodes.evaluation.report.comparison import compare
    from dca_nodes.evaluation.report.output import write_report
    from dca_nodes.evaluation.trials.participants import find_runs

    page = out if out.suffix.lower() in (".html", ".htm") else out / "report.html"
    if page.parent.is_file():
        raise BadInput(f"--out {out} is no page or folder; give a name that ends in .html")
    references = {path.resolve() for path in find_runs(reference or ())[0]}
    files, people = find_runs([*traces, *(reference or ())])
    attempts = []
    with progress_bar(every=math.inf) as show:
        for path in files:
            attempts.append(read_attempt(path))
            show("reading", len(attempts), len(files))
    attempts = with_one_name_each(attempts)
    given = [_read_map(source, {it.header.game for it in attempts}) for source in maps or ()]
    comparison = compare(attempts, {it.player for it in attempts if it.source.resolve() in references}, seed)
    comparison.notes[:0] = [note for person in people for note in person.notes()]
    written = write_report(comparison, page, given)
    if as_json:
        _print_json(comparison, people, written)
    else:
        _print_tables(comparison, written)


def _read_map(source: str, games: set[str]) -> "Map":
    """As a map of whichever of the traces' games can read it."""
    from dca_nodes.games.api import Ability
    from dca_nodes.games.registry import find_game, game_named

    *first, last = [it for it in map(game_named, sorted(games)) if Ability.HOST in it.abilities] or [
        find_game()
    ]
    for game in first:
        with suppress(BadInput):
            return game.read_map(source)
    return last.read_map(source)


def _print_json(comparison: "Report", people: Sequence["Participation"], written: Sequence[Path]) -> None:
    from msgspec.structs import asdict

    players = [
        {"kind": row.player.kind, "name": row.player.name, "compared_with": table.basis}
        | {"is_reference": row.is_reference}
        | {column: getattr(row, column)._asdict() for column in ("finished", "within_range", "similar")}
        for table in comparison.tables
        for row in table.rows
    ]
    motions = [
        {"kind": player.kind, "name": player.name, **asdict(motion), "gap_from_humans": gap}
        for player, motion, gap in comparison.motions
    ]
    page, *tables = map(str, written)
    participants = [{"name": it.name, "played": it.played, "dropped": it.dropped} for it in people]
    about = {"players": players, "manner": motions, "participants": participants, "notes": comparison.notes}
    print_json(about, out=page, tables=tables)


def _print_tables(comparison: "Report", written: Sequence[Path]) -> None:
    for table in comparison.tables:
        print(printable(table.caption))
        rows = ((row.player.name + " *" * row.is_reference, *row[2:]) for row in table.rows)
        print_table(("player", "finished", "within range", "similar"), *rows)
        print("* a reference player, against the others\n" * (table.basis != "none"))
    forms = ".0f", ".0f", ".0%", ".1f", ".0%"
    figures = [
        (who.name, *map(format, it.figures, forms), "-" if gap is None else f"{gap:.2f}")
        for who, it, gap in comparison.motions
    ]
    if figures:
        print_table(("manner", "speed", "turning", "paused", "jumps", "strafing", "gap"), *figures)
        print()
    print(*map(printable, [*comparison.notes, f"The page: {written[0]}"]), sep="\n")
