"""dca report"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cams.commands import printable
from dca_nodes.cli.options import Json
from dca_nodes.errors import BadInput

if TYPE_CHECKING:
    from dca_nodes.evaluation.report import Report


def report(
    traces: Annotated[list[Path], typer.Argument(metavar="TRACES...", help="Traces, or folders of them.")],
    reference: Annotated[
        list[Path] | None,
        typer.Option(metavar="TRACES", help="Players to compare with where no human played. May repeat."),
    ] = None,
    maps: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FILE", help="A map to draw paths on; not the ladder's. May repeat."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="PAGE", help="The page; CSV goes beside it.")] = Path(
        "report.html"
    ),
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For clustering over 12 players.")] = 0,
    as_json: Json = False,
) -> None:
    """Compare players with humans or a reference set, by Time-Score, clustering and manner.

    Example: dca report results/reflex results/planner people --out report.html
    """
    from rich.console import Console
    from rich.progress import track

    from dca_nodes.evaluation.report import compare, find_traces, read_attempt, write_report
    from dca_nodes.games.registry import find_game

    page = out if out.suffix.lower() in (".html", ".htm") else out / "report.html"
    if page.parent.is_file():
        raise BadInput(f"--out {out} is no page or folder; give a name that ends in .html")
    given = [find_game().read_map(source) for source in maps or ()]
    yardsticks = {path.resolve() for path in find_traces(reference or ())}
    console = Console(stderr=True)
    files = find_traces([*traces, *(reference or ())])
    attempts = [
        read_attempt(path)
        for path in track(files, "reading", console=console, transient=True, disable=not console.is_terminal)
    ]
    comparison = compare(attempts, {it.player for it in attempts if it.source.resolve() in yardsticks}, seed)
    written = write_report(comparison, page, given)
    (_print_json if as_json else _print_tables)(comparison, written)


def _print_json(comparison: "Report", written: Sequence[Path]) -> None:
    from msgspec.structs import asdict

    players = [
        {"kind": row.player.kind, "name": row.player.name, "compared_with": table.basis}
        | {"is_reference": row.is_reference}
        | {column: getattr(row, column)._asdict() for column in ("finished", "within_range", "similar")}
        for table in comparison.tables
        for row in table.rows
    ]
    manners = [
        {"kind": player.kind, "name": player.name, **asdict(motion), "gap_from_humans": gap}
        for player, motion, gap in comparison.manners
    ]
    page, *tables = map(str, written)
    said = {"players": players, "manner": manners, "notes": comparison.notes, "out": page, "tables": tables}
    print(json.dumps(said))


def _print_tables(comparison: "Report", written: Sequence[Path]) -> None:
    lines = []
    width = max(len(player.name) for player in comparison.players) + 6
    for table in comparison.tables:
        lines += [table.caption, f"{'player':<{width}}{'finished':>12}{'within range':>14}{'similar':>12}"]
        for player, is_reference, finished, within_range, similar in table.rows:
            name = player.name + " *" * is_reference
            lines.append(f"{name:<{width}}{finished!s:>12}{within_range!s:>14}{similar!s:>12}")
        lines += ["* a reference player, against the others", ""] if table.basis != "none" else [""]
    if comparison.manners:
        columns = "speed", "turning", "paused", "jumps", "strafing", "gap"
        lines.append(f"{'manner':<{width}}" + "".join(f"{column:>9}" for column in columns))
        lines += [
            f"{player.name:<{width}}{it.speed:>9.0f}{it.turn_rate:>9.0f}{it.pauses:>9.0%}{it.jumps:>9.1f}"
            f"{it.strafing:>9.0%}{'-' if gap is None else f'{gap:.2f}':>9}"
            for player, it, gap in comparison.manners
        ]
        lines.append("")
    for line in [*lines, *comparison.notes, f"The page: {written[0]}"]:
        print(printable(line))  # names come from files, and must not drive a terminal
