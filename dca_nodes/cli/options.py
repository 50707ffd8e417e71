"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from dca_nodes.errors import BadInput

MAX_SECONDS = 1_000_000


def seconds(value: float | None) -> float | None:
    if value is not None and not 0 < value <= MAX_SECONDS:
        raise typer.BadParameter(f"give a number of seconds above 0 and up to {MAX_SECONDS:,}")
    return value


def game_and_server(
    game: str | None, server: str | None, ut2004: str | None
) -> tuple[str | None, str | None]:
    if ut2004 is not None:
        if game is not None or server is not None:
            raise BadInput("--ut2004 is short for --game ut2004 --server; give one or the other")
        return "ut2004", ut2004
    if game is not None and server is None:
        raise BadInput("--game says which game a server runs; add --server HOST:PORT")
    return game and game.strip().lower(), server


SocietyName = Annotated[
    str, typer.Argument(metavar="SOCIETY", help="A shipped society's name, or a TOML file.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Which ladder: each seed has other layouts.")]
Limit = Annotated[
    float | None,
    typer.Option(metavar="GAME_SECONDS", callback=seconds, help="The time for each level. Default: its own."),
]
Demos = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Record a .dm2 of each level there, to watch in the game.")
]
Jobs = Annotated[int | None, typer.Option(min=1, max=256, help="Servers at once. Default: by the cores.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Game = Annotated[
    str | None, typer.Option(metavar="NAME", help="The game that --server runs: any that is installed.")
]
Password = Annotated[str, typer.Option(envvar="DCA_PASSWORD", help="The game server's password.")]
