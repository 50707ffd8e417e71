"""The runs in one console's folder: its own, earlier ones, and those of other consoles."""

import shlex
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal

import msgspec

import cams
from dca_nodes.console.runs.catalogue import offers
from dca_nodes.console.runs.child import Child
from dca_nodes.console.runs.folder import (
    OUTPUT,
    RECORD,
    VERSION,
    Ending,
    Record,
    is_running,
    last_output,
    new_folder,
    read_record,
)
from dca_nodes.console.runs.plans import AnyPlan, TournamentPlan
from dca_nodes.console.runs.results import Progress, Results
from dca_nodes.errors import BadInput, Failure

MAX_RUNNING = 4
MAX_RUNS_LISTED = 200


class Summary(msgspec.Struct):
    """An item of the topic `runs`."""

    name: str
    state: Literal["running", "stopping", "elsewhere"] | Ending
    """It is "elsewhere" while another console's command, or a killed one's, still runs."""
    kind: str = ""
    title: str = ""
    started: datetime | None = None
    problem: str = ""
    progress: Progress | None = None
    societies: list[str] = []
    """Those that can be watched now."""
    has_results: bool = False
    printed_at: int = 0
    """When the command last printed, so that the page knows to ask for the details again."""


class Runs:
    """`on_change` is called when `topics` has news. A console with an `only` society starts no others."""

    def __init__(
        self, out: Path, maps: Sequence[Path], only: str | None, on_change: Callable[[], None]
    ) -> None:
        self._root, self._maps, self._on_change = out / "runs", maps, on_change
        self._children: dict[str, Child] = {}
        self._refusal = f"this console serves {only} alone; run `dca console` to start games" if only else ""
        self._lock = threading.RLock()

    def close(self) -> None:
        with self._lock:
            self._refusal, children = "the console is stopping", list(self._children.values())
        for child in children:
            child.stop()
        for child in children:
            child.wait()

    def choices(self) -> object:
        return {
            "games": msgspec.to_builtins(offers(self._maps)),
            "societies": sorted(cams.shipped_societies()),
            "refusal": self._refusal,
        }

    def topics(self) -> dict[str, object]:
        with self._lock:
            written = {it.parent.name: _written_at(it) for it in self._root.glob(f"*/{RECORD}")}
            names = sorted(filter(str.isprintable, written), key=written.__getitem__)[-MAX_RUNS_LISTED:]
            summaries = [self._summary(name, written[name]) for name in names]
        return {"runs": sorted(summaries, key=lambda it: -it.started.timestamp() if it.started else 0)}

    def start(self, plan: AnyPlan) -> str:
        """Returns the run's name."""
        with self._lock:
            self._check_room()
            record = Record(VERSION, plan, datetime.now(UTC), str(Path.cwd()))
            folder = new_folder(self._root, plan.kind)
            try:
                self._children[folder.name] = Child(folder, record, self._on_change)
            except (BadInput, Failure):
                _clear(folder)
                raise
        self._on_change()
        return folder.name

    def stop(self, name: str) -> None:
        if (child := self._children.get(name)) is None:
            raise BadInput(f"this console did not start {name}; stop it in the one that did")
        child.stop()
        self._on_change()

    def resume(self, name: str) -> None:
        with self._lock:
            record = read_record(folder := self.folder(name))
            if not isinstance(record.plan, TournamentPlan):
                raise BadInput(f"only a tournament can be resumed; start another {record.plan.kind}")
            self._check_room()
            self._children[name] = Child(folder, record, self._on_change)
        self._on_change()

    def remove(self, name: str) -> None:
        """Only a run that came to nothing, such as one that its command refused."""
        with self._lock:
            folder = self.folder(name)
            if is_running(folder) or Results(folder, read_record(folder).plan).exist():
                raise BadInput(f"{name} is running or has results; to be rid of it, delete {folder}")
            _clear(folder)
            self._children.pop(name, None)
        self._on_change()

    def details(self, name: str) -> object:
        plan = read_record(folder := self.folder(name)).plan
        results, shown, problem = Results(folder, plan), None, ""
        try:
            shown = results.shown() if results.exist() else None
        except BadInput as error:
            problem = str(error)
        details = {"plan": plan, "command": shlex.join(["dca", *plan.arguments()]), "folder": str(folder)}
        return msgspec.to_builtins(
            details | {"results": shown, "problem": problem, "output": last_output(folder)}
        )

    def folder(self, name: str) -> Path:
        """Folders are listed and compared by name, so a request's text is never joined to a path."""
        found = (it.parent for it in self._root.glob(f"*/{RECORD}") if it.parent.name == name)
        if (folder := next(found, None)) is None:
            raise BadInput(f"there is no run {name[:60]!r} in {self._root}; choose one from the list")
        return folder

    def _check_room(self) -> None:
        if self._refusal:
            raise BadInput(self._refusal)
        if sum(it.record.ending is None for it in self._children.values()) >= MAX_RUNNING:
            raise BadInput(f"{MAX_RUNNING} runs are going, which is the limit; stop one, or wait for it")

    def _summary(self, name: str, written_at: int) -> Summary:
        folder, child = self._root / name, self._children.get(name)
        try:
            record = _cached_record(folder, written_at)
        except BadInput as error:
            return Summary(name, "failed", title=name, problem=str(error))
        summary = Summary(name, "stopped", record.plan.kind, record.plan.title, record.started)
        if child and child.record.ending is None:
            summary.state = "stopping" if child.is_stopping else "running"
            summary.societies = _societies_of(child.pid)
        elif record.ending is None and is_running(folder):
            summary.state = "elsewhere"
        else:
            # The file lacks the ending if the disk was full, or if it came after the file was listed.
            record = child.record if child and record.ending is None else record
            summary.state, summary.problem = record.ending or "stopped", record.problem
        results = Results(folder, record.plan)
        summary.has_results = results.exist()
        if summary.state in ("running", "stopping", "elsewhere"):
            summary.printed_at = _written_at(folder / OUTPUT)
            with suppress(BadInput):  # There is none yet, or else the details say why.
                summary.progress = results.progress()
        return summary


def _written_at(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


@lru_cache(maxsize=2 * MAX_RUNS_LISTED)
def _cached_record(folder: Path, _written_at: int) -> Record:
    return read_record(folder)


def _societies_of(launcher: int) -> list[str]:
    found = []
    for name in cams.running_societies():
        with suppress(cams.CamsError):  # It has ended meanwhile.
            found += [name] if cams.connect(name).run.pid == launcher else []
    return sorted(found)


def _clear(folder: Path) -> None:
    """Whatever else is in the folder stays."""
    for name in RECORD, OUTPUT:
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
