"""Finding the Quake II dedicated server, or unpacking the distribution's package of it into the cache."""

import logging
import os
import platform
import shutil
from pathlib import Path

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games import packages

PACKAGE = "yamagi-quake2-core"
SYSTEM_FOLDERS = (
    "/usr/lib/yamagi-quake2",
    "/usr/lib64/yamagi-quake2",
    "/usr/lib/games/yamagi-quake2",
    "/usr/local/lib/yamagi-quake2",
)

_ADVICE = (
    f"Install Yamagi Quake II: the package {PACKAGE} on Debian (contrib) and Ubuntu (multiverse); elsewhere "
    "the package yamagi-quake2, or `make server game` in its source, https://github.com/yquake2/yquake2. "
    "Then set DCA_Q2DED to its q2ded, which needs baseq2/game.so beside it. No game data is needed."
)


def find_server() -> Path:
    """The path of `q2ded`: from DCA_Q2DED, the system or the cache, where it is unpacked on first use."""
    if setting := os.environ.get("DCA_Q2DED"):
        path = Path(shutil.which(setting) or setting).expanduser().resolve()
        path = path / "q2ded" if path.is_dir() else path
        if not _is_server(path):
            raise BadInput(
                f"DCA_Q2DED is {setting}, which is not an executable q2ded with baseq2/game.so beside it; "
                "correct it, or unset it to have the server found"
            )
        return path
    on_path = [found] if (found := shutil.which("q2ded")) else []
    for candidate in (*on_path, *(f"{folder}/q2ded" for folder in SYSTEM_FOLDERS)):
        if _is_server(path := Path(candidate).resolve()):
            return path
    return _cached_server()


def game_library(server: Path) -> Path:
    return server.parent / "baseq2" / "game.so"


def _is_server(path: Path) -> bool:
    return os.access(path, os.X_OK) and os.access(game_library(path), os.R_OK)


def _cached_server() -> Path:
    what = "the Quake II server"
    folder = packages.cached("server", platform.machine(), what, lambda it: _is_server(it / "q2ded"), _unpack)
    return folder / "q2ded"


def _unpack(work: Path, destination: Path) -> None:
    if not packages.has_apt():
        raise Failure(f"no Quake II server was found. {_ADVICE}")
    logging.getLogger(__name__).warning("Fetching the Quake II server with apt, into %s", destination)
    with packages.unpacked([PACKAGE], work, game_sources, _ADVICE) as files:
        server = next((path for path in files.glob("**/q2ded") if _is_server(path)), None)
        if server is None:
            raise Failure(f"the package {PACKAGE} holds no server. {_ADVICE}")
        shutil.rmtree(destination, ignore_errors=True)
        server.parent.rename(destination)


def game_sources(sources: str) -> str:
    return packages.in_component(sources, debian="contrib", ubuntu="multiverse")
