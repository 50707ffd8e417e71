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

    from dca_nodes.games.quake2.levels import (
        ARENAS,
        arena,
        export_level,
        export_textures,
        ladder_level,
        parse_levels,
    )

    if numbers is None and not arenas:
        numbers, arenas = "all", list(ARENAS)
    wanted = [] if numbers is None else parse_levels(numbers)
    chosen = [(number, ladder_level(number, seed)) for number in wanted]
    everything = [*chosen, *((None, arena(name)) for name in dict.fromkeys(arenas or []))]

    folder, errors = out.expanduser(), Console(stderr=True)
    export_textures(folder)
    table, written = Table("level", "name", "title", "ideas", "limit", box=None), []
    for number, level in track(
        everything, "Writing", console=errors, transient=True, disable=not errors.is_terminal
    ):
        files = {role: str(path) for role, path in export_level(level, folder).items()}
        about = {
            "name": level.name,
            "title": level.title,
            "ideas": level.ideas,
            "time_limit": level.time_limit,
        }
        written.append({"level": number, **about, **files})
        table.add_row(
            str(number or "arena"), level.name, level.title, ", ".join(level.ideas), f"{level.time_limit} s"
        )

    if as_json:
        print(json.dumps({"seed": seed, "out": str(folder), "levels": written}, indent=2))
    else:
        Console().print(table)
        print(f"Wrote {len(written)} {'level' if len(written) == 1 else 'levels'} to {folder}")
