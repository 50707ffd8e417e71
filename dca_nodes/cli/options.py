"""Arguments and options that several commands share."""

import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import cams
from cams.commands import choose_log_levels
from dca_nodes.errors import BadInput

if TYPE_CHECKING:
    from dca_nodes.games import api

MAX_SECONDS = 1_000_000


def seconds(value: float | None) -> float | None:
    if value is not None and not 0 < value <= MAX_SECONDS:
        raise BadParameter(f"give a number of seconds above 0 and up to {MAX_SECONDS:,}")
    return value


def load_players(
    names: Sequence[str], game_name: str | None, server: str | None = None, ut2004: str | None = None
) -> "tuple[api.Game, list[cams.Society], str | None]":
    """The game (the one named, or else the societies' own), the societies set to play it, and its server."""
    from dca_nodes.games.address import parse_address
    from dca_nodes.match.players import in_one_game

    if ut2004 is not None:
        if game_name is not None or server is not None:
            raise BadInput("--ut2004 is short for --game ut2004 --server; give one or the other")
        game_name, server = "ut2004", ut2004
    societies = [cams.load_society(name) for name in names]
    game, societies = in_one_game(societies, game_name, has_server=server is not None)
    if server is not None:
        parse_address(server, game.port)  # The body would refuse it too, but blame the society's file.
    return game, societies, server


def aimed(society: cams.Society, aim: str | None) -> cams.Society:
    """With the aim of `--aim`, or as it is if that was not given."""
    from dca_nodes.match.aim import with_aim

    return society if aim is None else with_aim(society, aim)


def read_mode(text: str | None, server: str | None = None) -> "api.Mode":
    from dca_nodes.games.api import Mode

    if text is not None and server is not None:
        raise BadInput("a running server plays its own mode; leave out --mode, or --server")
    try:
        return Mode.DEATHMATCH if text is None else Mode(text.strip().lower())
    except ValueError:
        raise BadInput(f"--mode is one of {', '.join(Mode)}, not {text!r}") from None


def new_folder(kind: str) -> Path:
    return Path("results", f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}")


SocietyName = Annotated[str, Argument(metavar="SOCIETY", help="A shipped society's name, or a TOML file.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Which ladder, and the seed of every node.")]
Limit = Annotated[
    float | None,
    Option(metavar="GAME_SECONDS", callback=seconds, help="The time for each level. Default: its own."),
]
DemoFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Record a demo of each level there, to watch in the game.")
]
Aim = Annotated[
    str | None,
    Option(metavar="human|machine", help="Hold every bot to a person's aim, or none. Default: its own."),
]
Jobs = Annotated[int | None, Option(min=1, max=256, help="Servers at once. Default: by the cores.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
Log = Annotated[
    str | None,
    Option(
        "--log",
        metavar="[NODE=]LEVEL,...",
        callback=choose_log_levels,
        help="What nodes log: debug, info (default), warning or error.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON document and nothing else.")]
GameName = Annotated[
    str | None, Option("--game", metavar="NAME", help="Any installed game. Default: the society's own.")
]
ModeName = Annotated[
    str | None,
    Option("--mode", metavar="deathmatch|teams|ctf", help="All against all (the default), or by sides."),
]
Skill = Annotated[int | None, Option(metavar="N", help="Of the built-in bots: 1 to 5. Default: 3.")]
Server = Annotated[str | None, Option(metavar="HOST:PORT", help="Join a server, in real time.")]
UT2004 = Annotated[str | None, Option(metavar="HOST:PORT", help="Short for --game ut2004 --server.")]
MapFolders = Annotated[
    list[Path] | None,
    Option(metavar="PATH", exists=True, help="A folder, .pak, .pkz or .pk3 with maps. May repeat."),
]
MapFiles = Annotated[
    list[str] | None,
    Option("--map", metavar="FILE", help="A map that was played, unless it is ours. May repeat."),
]
Password = Annotated[str, Option(envvar="DCA_PASSWORD", help="The game server's password.")]
