"""Finding the Quake II dedicated server, or unpacking the distribution's package of it into the cache."""

import fcntl
import logging
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

from dca_nodes.errors import BadInput, Failure
from dca_nodes.files import cache_folder

PACKAGE = "yamagi-quake2-core"
SYSTEM_FOLDERS = (
    "/usr/lib/yamagi-quake2",
    "/usr/lib64/yamagi-quake2",
    "/usr/lib/games/yamagi-quake2",
    "/usr/local/lib/yamagi-quake2",
)
APT_FOLDER = Path("/etc/apt")

_APT_SECONDS = 300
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
    try:
        folder = cache_folder("server")
        server = folder / platform.machine() / "q2ded"
        if not _is_server(server):
            with (folder / "lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not _is_server(server):  # another process may have done it while we waited
                    _unpack(folder / "unpacking", server.parent)
    except OSError as error:
        raise Failure(
            f"cannot unpack the Quake II server: {error}; set DCA_CACHE to a writable folder"
        ) from None
    return server


def _unpack(work: Path, destination: Path) -> None:
    """Apt gets private lists and caches, so it needs no root and changes nothing on the system."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        raise Failure(f"no Quake II server was found. {_ADVICE}")
    logging.getLogger(__name__).warning("Fetching the Quake II server with apt, into %s", destination)
    shutil.rmtree(work, ignore_errors=True)
    try:
        (work / "lists" / "partial").mkdir(parents=True)
        (work / "sources").mkdir()
        for file in (APT_FOLDER / "sources.list", *APT_FOLDER.glob("sources.list.d/*")):
            if file.suffix in (".list", ".sources") and os.access(file, os.R_OK):
                (work / "sources" / file.name).write_text(game_sources(file.read_text(errors="replace")))
        # The system's hooks, which run after an update, would write outside our folder.
        hooks = ("Pre-Invoke", "Post-Invoke", "Post-Invoke-Success")
        (work / "apt.conf").write_text("".join(f"#clear APT::Update::{hook};\n" for hook in hooks))
        apt = ["apt-get", "-q", "-c", str(work / "apt.conf")]
        for option in (
            "Dir::Etc::sourcelist=/dev/null",
            f"Dir::Etc::sourceparts={work / 'sources'}",
            f"Dir::State::lists={work / 'lists'}",
            f"Dir::Cache={work}",
            "Dir::Cache::pkgcache=",
            "Dir::Cache::srcpkgcache=",
            "Acquire::Languages=none",
        ):
            apt += ["-o", option]
        # One broken source fails the update, though another may well have the package.
        errors = _run([*apt, "update"], work).stderr
        download = _run([*apt, "download", PACKAGE], work)
        for package in work.glob("*.deb"):
            errors += _run(["dpkg-deb", "-x", str(package), "files"], work).stderr
        server = next((path for path in work.glob("files/**/q2ded") if _is_server(path)), None)
        if server is None:
            last_lines = "\n".join((errors + download.stderr).splitlines()[-5:])
            raise Failure(f"apt could not fetch {PACKAGE}:\n{last_lines}\n{_ADVICE}")
        shutil.rmtree(destination, ignore_errors=True)
        server.parent.rename(destination)
    finally:
        shutil.rmtree(work, ignore_errors=True)


def game_sources(sources: str) -> str:
    """Apt sources, in either format, with `main` turned into the small component that holds the game."""
    release = platform.freedesktop_os_release()
    is_ubuntu = "ubuntu" in f"{release.get('ID')} {release.get('ID_LIKE')}"
    component = "multiverse" if is_ubuntu else "contrib"
    one_line = r"[ \t]*deb[ \t]+(?:\[.*?\][ \t]+)?\S+[ \t]+\S+"
    return re.sub(rf"(?im)^(Components:|{one_line})[ \t].*\bmain\b.*$", rf"\1 {component}", sources)


def _run(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_APT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{command[0]} took over {_APT_SECONDS} s; check the network. {_ADVICE}") from None
