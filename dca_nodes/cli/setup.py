"""dca setup"""

import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path

COMPILED_SOURCES = ("navigation/*.py", "learning/falcon/kernels.py", "games/openarena/protocol/bits.py")


def setup() -> None:
    """Get the Quake II server and compile the numeric code now. Otherwise the first game does both.

    Example: dca setup
    """
    from dca_nodes.games.registry import find_game

    print(f"The Quake II server is {find_game().install()}", flush=True)
    _compile()
    print("The numeric code is compiled")


def compile_once() -> None:
    """Call before a launch. Nodes would each compile the same code, and on a slow host be killed as hung."""
    with suppress(OSError):
        if _marker_file().exists():
            return
    _compile()


def _compile() -> None:
    from dca_nodes.games.registry import find_game
    from dca_nodes.nodes.falcon.behaviour import BehaviourSelector
    from dca_nodes.nodes.planner import Planner

    for owner in find_game(), Planner, BehaviourSelector:
        owner.prepare()
    with suppress(OSError):
        _marker_file().touch()


def _marker_file() -> Path:
    """A file named after what numba's cache depends on. To ask numba itself would take seconds."""
    from importlib.metadata import version

    from dca_nodes.files import cache_folder

    package = Path(__file__).parents[1]
    sources = sorted((str(it), it.stat().st_mtime) for each in COMPILED_SOURCES for it in package.glob(each))
    terms = sources, sys.version, version("numba"), os.environ.get("NUMBA_CACHE_DIR")
    return cache_folder("compiled") / f"{zlib.crc32(repr(terms).encode()):08x}"
