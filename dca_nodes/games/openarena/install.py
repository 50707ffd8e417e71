"""Finding OpenArena's server and data, or unpacking the distribution's packages of them into the cache."""

import logging
import os
import platform
import shutil
from contextlib import suppress
from pathlib import Path

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games import packages
from dca_nodes.progress import progress_bar

PACKAGES = (
    "ioquake3-server",
    "openarena-server",
    "openarena-data",
    "openarena-081-maps",
    "openarena-081-misc",
    "openarena-081-players",
    "openarena-085-data",
    "openarena-088-data",
)
SYSTEM_ROOT = Path("/")

_PROGRAM = "usr/lib/ioquake3/ioq3ded"
_DATA = "usr/share/games/openarena/baseoa"
_SERVED = "usr/lib/openarena-server/baseoa"
_ARCHIVES = ("pak0.pk3", "pak1-maps.pk3", "pak6-misc.pk3", "pak6-patch085.pk3", "pak6-patch088.pk3")
_RULES = "qagame*.so"
_ADVICE = (
    "Install the package openarena-server on Debian or Ubuntu. Elsewhere, install ioquake3 and OpenArena "
    "0.8.8, and set DCA_IOQ3DED to the program ioq3ded and DCA_BASEOA to the folder baseoa."
)


def find_server() -> Path:
    """The path of `ioq3ded`: from DCA_IOQ3DED, the system or the cache, where it is unpacked on first use."""
    if setting := os.environ.get("DCA_IOQ3DED"):
        if not _is_program(path := Path(shutil.which(setting) or setting).expanduser().resolve()):
            raise BadInput(
                f"DCA_IOQ3DED is {setting}, which is not an executable ioq3ded; "
                "correct it, or unset it to have the server found"
            )
        return path
    return path if _is_program(path := SYSTEM_ROOT / _PROGRAM) else _cached() / "ioq3ded"


def data_folder() -> Path:
    """The folder baseoa, with the game's .pk3 files: from DCA_BASEOA, the system or the cache."""
    return _chosen_data() or (path if _is_data(path := SYSTEM_ROOT / _DATA) else _cached() / "baseoa")


def served_folder() -> Path:
    """As `data_folder`, but with the game's rules, which Debian keeps apart from the data."""
    return _chosen_data() or (path if _is_served(path := SYSTEM_ROOT / _SERVED) else _cached() / "baseoa")


def _chosen_data() -> Path | None:
    if not (setting := os.environ.get("DCA_BASEOA")):
        return None
    if not _is_data(path := Path(setting).expanduser().resolve()):
        raise BadInput(
            f"DCA_BASEOA is {setting}, which is not a folder with OpenArena 0.8.8's {', '.join(_ARCHIVES)}; "
            "correct it, or unset it to have the data found"
        )
    return path


def _is_program(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def _is_data(folder: Path) -> bool:
    return all(os.access(folder / name, os.R_OK) for name in _ARCHIVES)


def _is_served(folder: Path) -> bool:
    return _is_data(folder) and any(folder.glob(_RULES))


def _is_whole(folder: Path) -> bool:
    return _is_program(folder / "ioq3ded") and _is_served(folder / "baseoa")


def _cached() -> Path:
    return packages.cached("openarena", platform.machine(), "OpenArena", _is_whole, _unpack)


def _unpack(work: Path, destination: Path) -> None:
    if not packages.has_apt():
        raise Failure(f"OpenArena was not found. {_ADVICE}")
    logging.getLogger(__name__).warning("Fetching OpenArena (300 MB) with apt, into %s", destination)
    with (
        progress_bar() as show,
        packages.unpacked(
            PACKAGES, work, _game_sources, _ADVICE, lambda done, total: show("OpenArena, MB", done, total)
        ) as files,
    ):
        (whole := files / "whole").mkdir()
        with suppress(FileNotFoundError):  # It is reported below, and is no fault of the cache's.
            (files / _PROGRAM).rename(whole / "ioq3ded")
            (files / _DATA).rename(whole / "baseoa")
            for rules in (files / _SERVED).glob(_RULES):
                rules.rename(whole / "baseoa" / rules.name)
        if not _is_whole(whole):
            raise Failure(f"this system's packages of OpenArena are not laid out as Debian's. {_ADVICE}")
        shutil.rmtree(destination, ignore_errors=True)
        whole.rename(destination)


def _game_sources(sources: str) -> str:
    return packages.in_component(sources, debian="main", ubuntu="universe")
