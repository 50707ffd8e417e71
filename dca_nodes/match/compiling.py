"""Compiles the numeric code once, ahead of the games that need it."""

import os
import sys
import zlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from dca_nodes.files import cache_folder
from dca_nodes.games.api import Game
from dca_nodes.games.registry import find_game

COMPILED_SOURCES = (
    "compiled.py",
    "navigation/*.py",
    "vision/*.py",
    "learning/falcon/kernels.py",
    "games/openarena/protocol/*.py",
    "games/openarena/maps/*.py",
    "games/openarena/percept/*.py",
)


def compile_once(game: Game | None = None) -> None:
    """Call before a launch. Nodes would each compile the same code, and on a slow host be killed as hung."""
    if game is None or type(game).prepare is Game.prepare:  # Its agents may use the default game's code.
        game = find_game()
    with suppress(OSError):
        if _marker_file(game).exists():
            return
    compile_all(game)


def compile_all(game: Game) -> None:
    from dca_nodes.nodes.falcon.behaviour import BehaviourSelector
    from dca_nodes.nodes.planner import Planner

    for owner in game, Planner, BehaviourSelector:
        owner.prepare()
    with suppress(OSError):
        _marker_file(game).touch()


def _marker_file(game: Game) -> Path:
    """A file named after what numba's cache depends on. To ask numba itself would take seconds."""
    package = Path(__file__).parents[1]
    sources = sorted((str(it), it.stat().st_mtime) for each in COMPILED_SOURCES for it in package.glob(each))
    terms = game.name, sources, sys.version, version("numba"), os.environ.get("NUMBA_CACHE_DIR")
    return cache_folder("compiled") / f"{zlib.crc32(repr(terms).encode()):08x}"
