"""`dca levels`: write the ladder and the arenas to a folder."""

import math
from pathlib import Path
from typing import Annotated

from typer import Option

from dca_nodes.cli.options import Json
from dca_nodes.cli.output import print_json, print_table, progress_bar


def levels(
    numbers: Annotated[
        str | None,
        Option("--levels", metavar="LIST", help="Such as 1-10,15. Without it: all, and the arenas."),
    ] = None,
    arenas: Annotated[
        list[str] | None, Option("--arena", metavar="NAME", help="A deathmatch arena; may be repeated.")
    ] = None,
    seed: Annotated[int, Option(help="Another seed gives other layouts of the same difficulty.")] = 1,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write into.")] = Path("levels"),
    as_json: Json = False,
) -> None:
    """Write levels as maps, editor sources, pictures and feature graphs, with their textures.

    Example: dca levels --levels 1-10,96 --seed 7 --out levels
    """
    from dca_nodes.games.registry import find_game

    game, folder = find_game(), out.expanduser()
    if numbers is None and not arenas:
        numbers, arenas = "all", list(game.arenas)
    wanted, arenas = [] if numbers is None else game.parse_levels(numbers), list(dict.fromkeys(arenas or []))
    written = []
    with progress_bar(every=math.inf) as show:
        for level in game.export_levels(folder, wanted, seed, arenas):
            written.append(level)
            show("writing", len(written), len(wanted) + len(arenas))

    if as_json:
        print_json({"seed": seed, "out": str(folder), "levels": written})
        return
    rows = (
        (it["name"], it["level"] or "arena", it["title"], f"{it['time_limit']} s", ", ".join(it["ideas"]))
        for it in written
    )
    print_table(("name", "level", "title", "limit", "ideas"), *rows)
    print(f"Wrote {len(written)} {'level' if len(written) == 1 else 'levels'} to {folder}")
