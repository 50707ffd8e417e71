"""`dca levels`: write the ladder and the arenas to a folder."""

import json
from pathlib import Path
from typing import Annotated

import typer


def levels(
    numbers: Annotated[
        str | None,
        typer.Option("--levels", metavar="LIST", help="Such as 1-10,15. Without it: all, and the arenas."),
    ] = None,
    arenas: Annotated[
        list[str] | None, typer.Option("--arena", metavar="NAME", help="A deathmatch arena; may be repeated.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives other layouts of the same difficulty.")] = 1,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")] = Path("levels"),
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Write levels as maps, editor sources, pictures and feature graphs, with their textures.

    Example: dca levels --levels 1-10,96 --seed 7 --out levels
    """
    from rich.console import Console
    from rich.progress import track
    from rich.table import Table

    from dca_nodes.games.registry import find_game

    game, folder, errors = find_game(), out.expanduser(), Console(stderr=True)
    if numbers is None and not arenas:
        numbers, arenas = "all", list(game.arenas)
    wanted, arenas = [] if numbers is None else game.parse_levels(numbers), list(dict.fromkeys(arenas or []))
    exports, total = game.export_levels(folder, wanted, seed, arenas), len(wanted) + len(arenas)
    written = list(
        track(exports, "Writing", total, console=errors, transient=True, disable=not errors.is_terminal)
    )

    if as_json:
        print(json.dumps({"seed": seed, "out": str(folder), "levels": written}, indent=2))
    else:
        table = Table("level", "name", "title", "ideas", "limit", box=None)
        for it in written:
            number, ideas = str(it["level"] or "arena"), ", ".join(it["ideas"])
            table.add_row(number, it["name"], it["title"], ideas, f"{it['time_limit']} s")
        Console().print(table)
        print(f"Wrote {len(written)} {'level' if len(written) == 1 else 'levels'} to {folder}")
