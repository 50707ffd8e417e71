"""dca server"""

import time
from typing import Annotated

from typer import Option

from dca_nodes.cli.options import ModeName, Password, Seed, Skill, read_mode
from dca_nodes.errors import BadInput


def server(
    level: Annotated[int | None, Option(metavar="N", help="A ladder level. Default: the first.")] = None,
    map_file: Annotated[
        str | None,
        Option("--map", metavar="FILE", help="A .bsp, a .pk3, ARCHIVE:NAME or a shipped map's name."),
    ] = None,
    seed: Seed = 1,
    players: Annotated[
        int | None,
        Option(help="Places besides the bots'. Default: 8; in Quake II 1, and more make a deathmatch."),
    ] = None,
    bind: Annotated[
        str, Option(help="The address to listen on; 0.0.0.0 for all, or :: with IPv6.")
    ] = "127.0.0.1",
    port: Annotated[int | None, Option(help="0 takes any free one. Default: the game's usual one.")] = None,
    password: Password = "",
    game_name: Annotated[str | None, Option("--game", metavar="NAME", help="Default: quake2.")] = None,
    mode_name: ModeName = None,
    bots: Annotated[int, Option(metavar="N", min=0, max=16, help="Built-in bots to add.")] = 0,
    skill: Skill = None,
) -> None:
    """Run a game server in real time, for societies on other machines or for the game's own client.

    Example: dca server --map courtyard --players 4 --bind 0.0.0.0
    """
    from dca_nodes.cli.bots import Bots
    from dca_nodes.games.api import FREE_PLACES, Ability, Hosting, Mode
    from dca_nodes.games.registry import find_game

    if level is not None and map_file is not None:
        raise BadInput("--level and --map each say what to play; give one of them")
    game = find_game() if game_name is None else find_game(game_name)
    game.require(Ability.HOST, "start the game's own")
    mode, added = read_mode(mode_name), Bots.chosen(game, bots, skill)
    if level is not None and mode is not Mode.DEATHMATCH:
        raise BadInput("the ladder has no teams; leave out --level or --mode")
    if level is not None or (map_file is None and game.levels and mode is Mode.DEATHMATCH):
        played = game.ladder_map(1 if level is None else level, seed)
    else:
        played = game.map_for(mode, map_file)
    if players is None:
        players = FREE_PLACES if game.skills or mode is not Mode.DEATHMATCH else 1
    hosting = Hosting(False, players + bots, bind, game.port if port is None else port, password, mode, seed)
    with game.host(played, hosting) as session:
        added.add(session, mode)
        print(f"Serving {played.title} at {session.address}. Ctrl-C stops it.", flush=True)
        while True:
            session.check()
            time.sleep(0.5)
