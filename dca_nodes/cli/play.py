"""dca play"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cams
from dca_nodes.cli.options import Demos, Game, Limit, Password, Seed, SocietyName, game_and_server, seconds
from dca_nodes.cli.setup import compile_once
from dca_nodes.errors import BadInput

if TYPE_CHECKING:
    from dca_nodes.games.quake2.campaign import Campaign

Address = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Join a server of Quake II, or of --game.")
]


def play(
    society: SocietyName = "planner",
    level: Annotated[int | None, typer.Option(metavar="N", help="Climb the ladder from this level.")] = None,
    levels: Annotated[str | None, typer.Option(help="Play these ladder levels, such as 1-10,42.")] = None,
    map_file: Annotated[
        str | None, typer.Option("--map", metavar="FILE", help="Play a .bsp, or PAK:maps/NAME.bsp.")
    ] = None,
    server: Address = None,
    game: Game = None,
    ut2004: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Join a GameBots2004 server.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option("--for", metavar="SECONDS", callback=seconds, help="Stop after this long.")
    ] = None,
    seed: Seed = 1,
    limit: Limit = None,
    name: Annotated[str | None, typer.Option(help="The player's name in the game.")] = None,
    password: Password = "",
    maps: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", exists=True, help="A folder or pak that holds the server's maps."),
    ] = None,
    demos: Demos = None,
    console: Annotated[
        bool, typer.Option("--console", help="Also serve the browser console. Implied by a human node.")
    ] = False,
) -> None:
    """Play in real time, with each node a process, and watch. `cams` steers it from another terminal.

    Example: dca play planner --level 40 --for 60
    """
    places = {"--level": level, "--levels": levels, "--map": map_file, "--server": server, "--ut2004": ut2004}
    if len(given := [option for option, value in places.items() if value is not None]) > 1:
        raise BadInput(f"{' and '.join(given)} each say where to play; give one of them")
    game, server = game_and_server(game, server, ut2004)

    from dca_nodes.cli.view import watch
    from dca_nodes.evaluation.roles import body_of, on_server, recording

    mind = cams.load_society(society)
    body = body_of(mind)
    settings = {"name": name, "password": password, "maps": [str(path.absolute()) for path in maps or ()]}
    if server is not None:
        mind = on_server(mind, server, password, game)
    if maps and "maps" not in mind.settings(body):
        raise BadInput("only a Quake II body looks for maps; leave out --maps")
    mind = mind.configure(body, **{key: value for key, value in settings.items() if value})
    mind = recording(mind, demos)
    print(f"Starting {mind.name}: {', '.join(mind.nodes)}", flush=True)
    with ExitStack() as stack:
        campaign = None
        if server is None and (given or not mind.nodes[body].config.get("server")):
            if mind.host_of(body) != mind.home:
                raise BadInput(
                    f"{body} is on another host; start a server there with `dca server`, or use `cams run`"
                )
            campaign = stack.enter_context(campaign_of(level, levels, map_file, seed, limit))
            mind = mind.configure(body, server=campaign.server.address)
        compile_once()
        live = stack.enter_context(cams.launch(mind, strict=True))
        if live.name != mind.name and any(node.keep for node in mind.nodes.values()):
            print(
                f"{mind.name} is already running, so this is {live.name}, and keeps nothing that it learns."
            )
        address = ""
        if console or any(node.agent == "human" for node in mind.nodes.values()):
            from dca_nodes.console import Console

            address = stack.enter_context(Console(live.name)).address
            print(f"Console: {address}", flush=True)
        watch(live, campaign, duration, address)


def campaign_of(
    level: int | None, levels: str | None, map_file: str | None, seed: int, limit: float | None
) -> "Campaign":
    import itertools
    import math

    from dca_nodes.games.quake2.campaign import Campaign, ladder_courses, map_course
    from dca_nodes.games.quake2.levels import LEVEL_COUNT, parse_levels

    if map_file is not None:
        return Campaign(itertools.repeat(map_course(map_file, limit or math.inf)))
    if levels is not None:
        return Campaign(ladder_courses(parse_levels(levels), seed, limit))
    (first,) = parse_levels(str(1 if level is None else level))
    return Campaign(ladder_courses(range(first, LEVEL_COUNT + 1), seed, limit))
