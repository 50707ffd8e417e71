"""A dedicated server as a child process: unprivileged, in a folder of its own, and never outliving us."""

import contextlib
import os
import pwd
import secrets
import stat
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from dca_nodes.errors import Failure
from dca_nodes.scratch import held

# The guard leads the server's process group and reads a pipe that only we can write. However we end, the
# pipe closes. It starts before the folder and the server exist, so no moment leaves either behind. The
# kernel's parent-death signal would not do: it follows the spawning thread, and removes no folder.
_GUARD = 'trap "" HUP INT TERM USR1; read -r _; kill -USR1 0; rm -rf -- "$0"; kill -KILL 0'

_guards: "weakref.WeakSet[subprocess.Popen[bytes]]" = weakref.WeakSet()
# A fork in one thread while another copies the program would leave that copy busy, and so not executable.
_starting = threading.Lock()


class Launch(NamedTuple):
    command: Sequence[str | Path]
    input: int
    output: int
    passed: Sequence[int] = ()
    """Further files that it is given open."""
    environment: Mapping[str, str] = {}


class GuardedProcess:
    """Runs what `stage` returns, once that has filled the new `folder`. The server may write in `home`."""

    def __init__(self, title: str, prefix: str, stage: Callable[[], Launch]) -> None:
        self.folder = _temporary_root() / f"{prefix}{secrets.token_hex(8)}"
        self.home = self.folder / "home"
        self._identity = _unprivileged()
        with _starting, contextlib.ExitStack() as cleanup:
            guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                process_group=0,
            )
            _guards.add(cleanup.enter_context(guard))
            try:
                self.folder.mkdir(0o700)
                cleanup.enter_context(held(self.folder, prefix))  # In case the guard is killed as well.
                self.home.mkdir(0o700)
                launch = stage()
                if self.changes_user:
                    self.folder.chmod(0o755)
                self.give(self.home)
                self._server = subprocess.Popen(
                    launch.command,
                    stdin=launch.input,
                    stdout=launch.output,
                    stderr=launch.output,
                    pass_fds=launch.passed,
                    cwd=self.home,
                    env={"HOME": str(self.home), **launch.environment},
                    process_group=guard.pid,
                    **self._identity,
                )
            except OSError as error:
                raise Failure(
                    f"cannot start the {title} server: {error}; check that {self.folder.parent} has room "
                    "and may hold programs, or set TMPDIR to a folder that does"
                ) from None
            self._cleanup = cleanup.pop_all()
        self.pid = self._server.pid

    @property
    def is_running(self) -> bool:
        return self._server.poll() is None

    @property
    def changes_user(self) -> bool:
        """Root's server runs as nobody, who cannot read root's cache."""
        return bool(self._identity)

    def give(self, path: Path) -> None:
        """Make the server the owner of a file or a folder."""
        if self.changes_user:
            os.chown(path, self._identity["user"], self._identity["group"])

    def run_as_batch_job(self) -> None:
        """Keep the server's thousand wake-ups a second from interrupting the minds that it waits for."""
        with contextlib.suppress(OSError):
            os.sched_setscheduler(self.pid, os.SCHED_BATCH, os.sched_param(0))

    def close(self) -> None:
        """The server has nothing to save, so it is simply killed."""
        self._server.kill()
        self._server.wait()
        self._cleanup.close()


def _unprivileged() -> dict[str, Any]:
    if os.geteuid() != 0:
        return {}
    try:
        user, group = pwd.getpwnam("nobody")[2:4]
    except KeyError:
        user = group = 65534
    return {"user": user, "group": group, "extra_groups": []}


def _temporary_root() -> Path:
    """The temporary folder, unless an unprivileged server could not enter it."""
    root = Path(tempfile.gettempdir()).resolve()
    if os.geteuid() == 0 and not all(path.stat().st_mode & stat.S_IXOTH for path in (root, *root.parents)):
        return Path("/tmp")
    return root


def _disown_servers() -> None:
    """A forked child must not hold the guards' pipes open, nor wait for a thread that it lacks."""
    global _starting
    _starting = threading.Lock()
    for guard in _guards:
        if guard.stdin:
            guard.stdin.close()


os.register_at_fork(after_in_child=_disown_servers)
