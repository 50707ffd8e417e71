"""The folder of a launched society, through which commands find it."""

import fcntl
import itertools
import os
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from cams._errors import CamsError, SocietyError, unknown
from cams._files import home

LOG_LIMIT = 4 << 20
_LONGEST_SOCKET_PARENT = 60
"""A socket's whole path holds 107 bytes."""


class Run(msgspec.Struct, frozen=True):
    """One launch of a society."""

    name: str
    """The society's name, with a number added if another of that name is running."""
    id: str
    folder: str
    sockets: str
    """A private folder for ipc endpoints, whose paths must be short."""

    @property
    def attention(self) -> str:
        return f"ipc://{self.sockets}/attention"

    @property
    def bootstrap(self) -> str:
        return f"ipc://{self.sockets}/bootstrap"

    @property
    def log(self) -> Path:
        return Path(self.folder, "log")

    @property
    def is_running(self) -> bool:
        """The launcher and the bootstrap hold a lock, which no way of dying leaves behind."""
        try:
            with Path(self.folder, "lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return Path(self.sockets).exists()
        except FileNotFoundError:
            pass
        return False

    def write_log(self, source: str, text: str) -> None:
        stamp = time.strftime("%H:%M:%S")
        with suppress(OSError):  # A full disk must not stop the society.
            with self.log.open("a", encoding="utf-8") as file:
                file.write("".join(f"{stamp} {source}: {line}\n" for line in text.splitlines()))
                size = file.tell()
            if size > LOG_LIMIT:
                self.log.replace(self.log.with_name("log.older"))


class LogReader:
    """Follows a run's log, also across the point where it is set aside for a new file."""

    def __init__(self, run: Run, source: str | None = None) -> None:
        self._files = (run.log.with_name("log.older"), run.log)
        self._source = source
        self._read: dict[tuple[int, bytes], int] = {}

    def new_lines(self) -> list[str]:
        read, lines = {}, []
        for path in self._files:
            with suppress(FileNotFoundError), path.open("rb") as file:
                identity = os.fstat(file.fileno()).st_ino, file.readline(200)  # Inodes are reused.
                offset = file.seek(self._read.get(identity, 0))
                text = b"".join(file.read().rpartition(b"\n")[:2])
                read[identity] = offset + len(text)
                lines += text.decode(errors="replace").splitlines()
        self._read = read
        return [line for line in lines if self._source in (None, line.partition(" ")[2].partition(": ")[0])]


def socket_folder() -> str:
    """A new private folder for ipc endpoints: in TMPDIR, unless its path is too long for them."""
    parents = [tempfile.gettempdir(), "/tmp", "/dev/shm"]
    for parent in parents:
        if len(os.fsencode(parent)) <= _LONGEST_SOCKET_PARENT:
            with suppress(OSError):
                return tempfile.mkdtemp(prefix="cams-", dir=parent)
    raise CamsError(
        f"cannot make a folder for sockets in {', '.join(parents)}; "
        f"set TMPDIR to a folder of yours whose path has at most {_LONGEST_SOCKET_PARENT} bytes"
    )


def claim(society: str, sockets: str) -> tuple[Run, int]:
    """Take the first free folder for this name. Returns the run and the descriptor of its lock."""
    for number in itertools.count(1):
        name = society if number == 1 else f"{society}-{number}"
        folder = home() / "run" / name
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = os.open(folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            os.close(lock)
    shutil.rmtree(folder / "checkpoints", ignore_errors=True)
    for leftover in ("log", "log.older", "desired"):
        (folder / leftover).unlink(missing_ok=True)
    run = Run(name, os.urandom(4).hex(), str(folder), sockets)
    (folder / "run.json").write_bytes(msgspec.json.encode(run))
    return run, lock


def all_runs() -> list[Run]:
    """Running and ended, the newest last."""
    runs = []
    for file in sorted(home().glob("run/*/run.json"), key=lambda file: file.stat().st_mtime):
        with suppress(OSError, msgspec.DecodeError):
            runs.append(msgspec.json.decode(file.read_bytes(), type=Run))
    return runs


def find_run(name: str | None, *, or_ended: bool = False) -> Run:
    """The society of that name, or the only one that is running."""
    known = all_runs()
    running = {run.name: run for run in known if run.is_running}
    if or_ended and (name or not running):
        running = {run.name: run for run in (known if name else known[-1:])}
    if not running:
        raise CamsError("no society is running; start one with `cams run SOCIETY`")
    if name is None and len(running) > 1:
        raise SocietyError(f"several societies are running; add --society with one of {', '.join(running)}")
    if name is not None and name not in running:
        raise SocietyError(unknown("running society", name, running))
    return running[name or next(iter(running))]
