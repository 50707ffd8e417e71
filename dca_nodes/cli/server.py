"""dca server"""

import time
from typing import Annotated

import typer

from dca_nodes.cli.options import Password, Seed
from dca_nodes.errors import BadInput


def server(
    level: Annotated[
        int | None, typer.Option(metavar="N", help="A ladder level. Default: the first.")
    ] = None,
    map_file: Annotated[
        str | None,
        typer.Option("--map", metavar="FILE", help="A .bsp, PAK:maps/NAME.bsp or an arena's name."),
    ] = None,
    seed: Seed = 1,
    players: Annotated[int, typer.Option(help="More than one makes the game a deathmatch.")] = 1,
    bind: Annotated[
        str, typer.Option(help="The address to listen on; 0.0.0.0 for all, or :: with IPv6.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 takes any free one.")] = 27910,
    password: Password = "",
) -> None:
    """Run a Quake II server in real time, for societies on other machines or for the game's own client.

    Example: dca server --map courtyard --players 4 --bind 0.0.0.0
    """
    from dca_nodes.games.quake2.campaign import ladder_course, map_course
    from dca_nodes.games.quake2.server import FORCE_RESPAWN, Server

    if level is not None and map_file is not None:
        raise BadInput("--level and --map each say what to play; give one of them")
    course = ladder_course(1 if level is None else level, seed) if map_file is None else map_course(map_file)
    with Server(
        lockstep=False,
        deathmatch=course.deathmatch or players > 1,
        players=players,
        dmflags=FORCE_RESPAWN,
        bind=bind,
        port=port,
        password=password,
    ) as game:
        game.load(course.name, course.bsp)
        print(f"Serving {course.title} at {game.address}. Ctrl-C stops it.", flush=True)
        while True:
            game.check()
            time.sleep(0.5)
