"""dca setup"""

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

if TYPE_CHECKING:
    from dca_nodes.games.api import Game

COMPILED_SOURCES = (
    "compiled.py",
    "navigation/*.py",
    "learning/falcon/kernels.py",
    "games/openarena/protocol/*.py",
    "games/openarena/maps/*.py",
    "games/openarena/percept/*.py",
)


def setup(
    game_name: Annotated[str | None, Option("--game", metavar="NAME", help="Default: quake2.")] = None,
) -> None:
    """Get a game's server and compile the numeric code now. Otherwise the first game does both.

    Example: dca setup
    """
    from dca_nodes.games.registry import find_game

    game = find_game() if game_name is None else find_game(game_name)
    print(f"The {game.title} server is {game.install()}", flush=True)
    _compile(game)
    print("The numeric code is compiled")


def compile_once(game: "Game | None" = None) -> None:
    """Call before a launch. Nodes would each compile the same code, and on a slow host be killed as hung."""
    from dca_nodes.games.api import Game
    from dca_nodes.games.registry import find_game

    if game is None or type(game).prepare is Game.prepare:  # Its agents may use the default game's code.
        game = find_game()
    with suppress(OSError):
        if _marker_file(game).exists():
            return
    _compile(game)


def _compile(game: "Game") -> None:
    from dca_nodes.nodes.falcon.behaviour import BehaviourSelector
    from dca_nodes.nodes.planner import Planner

    for owner in game, Planner, BehaviourSelector:
        owner.prepare()
    with suppress(OSError):
        _marker_file(game).touch()


def _marker_file(game: "Game") -> Path:
    """A file named after what numba's cache depends on. To ask numba itself would take seconds."""
    from importlib.metadata import version

    from dca_nodes.files import cache_folder

    package = Path(__file__).parents[1]
    sources = sorted((str(it), it.stat().st_mtime) for each in COMPILED_SOURCES for it in package.glob(each))
    terms = game.name, sources, sys.version, version("numba"), os.environ.get("NUMBA_CACHE_DIR")
    return cache_folder("compiled") / f"{zlib.crc32(repr(terms).encode()):08x}"
