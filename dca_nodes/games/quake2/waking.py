"""Lets a server in lockstep answer its console at once.

The server sleeps 0.85 ms before each turn of its loop, and a step takes two turns. A library that is loaded
ahead of the system's makes it wait for its console instead. That takes a C compiler. Without one the server
sleeps as usual, and plays the same game more slowly.
"""

import logging
import subprocess
import tempfile
from functools import cache
from pathlib import Path

_log = logging.getLogger(__name__)
_SOURCE = b"""
struct pollfd { int fd; short events, revents; };
int poll(struct pollfd *, unsigned long, int);

/* What a console line sets takes effect a turn later, so that turn does not wait either. */
int nanosleep(const void *wanted, void *left) {
    static int has_read;
    struct pollfd console = {0, 1, 0};
    has_read = poll(&console, 1, has_read ? 0 : 10) > 0;
    return 0;
}
"""


@cache
def waking_library() -> bytes | None:
    """None if it cannot be built here."""
    try:
        with tempfile.TemporaryDirectory(prefix="dca-cc-") as folder:
            built = Path(folder) / "waking.so"
            options = ["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-x", "c", "-"]
            subprocess.run(
                ["cc", *options, "-o", str(built)], input=_SOURCE, capture_output=True, timeout=30, check=True
            )
            return built.read_bytes()
    except (OSError, subprocess.SubprocessError) as error:
        _log.info("Quake II steps faster in lockstep if a C compiler is installed as `cc`: %s", error)
        return None


def stage_waking(folder: Path) -> dict[str, str]:
    """Put the library in the server's working folder. Returns what the server's environment needs."""
    if (library := waking_library()) is None:
        return {}
    (path := folder / "waking.so").write_bytes(library)
    path.chmod(0o644)
    return {"LD_PRELOAD": f"./{path.name}"}  # A whole path might hold a space, which would end it.
