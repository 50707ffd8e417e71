"""Each node's latest checkpoint, kept on the launching host so that it outlives any other."""

import logging
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from cams import _state
from cams._errors import CamsError, Notice
from cams._society.society import Society
from cams._state import SavedState, kept_path

_SAMPLES = 16
_DRIFT = 1 << 16
_log = logging.getLogger("cams")


def _are_alike(old: bytes, new: bytes) -> bool:
    """Whether most of some samples of `new` are in `old`, at about the same place."""
    places = [len(new) * number // _SAMPLES for number in range(_SAMPLES)]
    found = [old.find(new[at : at + 64], max(0, at - _DRIFT), at + _DRIFT) >= 0 for at in places]
    return sum(found) > _SAMPLES / 2


class Checkpoints:
    """Writes on a thread of its own, since a slow disk must not hold up attention."""

    def __init__(self, folder: Path, *, may_keep: bool = True) -> None:
        """Of two runs of one society, only the first `may_keep`: the second reads what is kept, no more."""
        self._may_keep = may_keep
        self._folder = folder
        self._latest: dict[str, dict[str, SavedState]] = {}
        self._unwritten: dict[tuple[Path, str], SavedState] = {}
        self._steady: dict[str, bool] = {}
        self._removals: dict[str, Future[None]] = {}
        self._written: set[Path] = set()
        self._failures: dict[tuple[Path, str], tuple[Notice, SavedState]] = {}
        self._notices: dict[str, Notice] = {}
        self._locked: set[Path] = set()
        self._locks = ExitStack()
        self._writer = ThreadPoolExecutor(1)

    @property
    def notices(self) -> list[Notice]:
        return [*(notice for notice, _ in list(self._failures.values())), *self._notices.values()]

    def reclaim(self, society: Society) -> None:
        """Take the locks that an earlier attention held. If one is taken, the next write says so."""
        for node in society.nodes:
            with suppress(CamsError):
                self._lock(society, node)

    def get(self, society: Society, node: str, *ids: str) -> SavedState | None:
        """The latest under one of these ids, or under any if none is given. Raises if another keeps it."""
        self._lock(society, node)
        for saved in reversed(self._latest.get(node, {}).values()):
            if saved.agent in ids or not ids:
                return saved
        is_being_removed = node in self._removals and not self._removals[node].done()
        paths = [] if is_being_removed else [self._path(society, node)]
        if society.nodes[node].keep and (kept := kept_path(society.name, node)) not in paths:
            paths.append(kept)
        stored = (_state.read_state_of(each, path) for each in ids for path in paths)
        found = next(filter(None, stored if ids else map(_state.read_state, paths)), None)
        if not found and society.nodes[node].keep and (other := _state.saved_state(society.name, node)):
            advice = f'if that class was only renamed, mark it with @cams.stable_id("{other.agent}")'
            _log.warning("%s starts afresh, since what it kept is %s's; %s", node, other.agent, advice)
        return found

    def put(self, society: Society, node: str, saved: SavedState, *, has_worked: bool = False) -> None:
        path, latest = self._path(society, node), self._latest.setdefault(node, {})
        earlier = latest.pop(saved.agent, None)
        is_news = earlier != saved
        if is_news or has_worked:  # With no work between two copies, their likeness shows nothing.
            self._steady[node] = earlier is not None and _are_alike(earlier.data, saved.data)
        latest[saved.agent] = saved
        try:
            self._lock(society, node)
        except CamsError as error:
            self._fail(path, node, saved, error)
            return
        if is_news or path not in self._written:
            self._unwritten[path, saved.agent] = saved
            self._writer.submit(self._write, path, node, saved.agent)

    def steady(self, node: str) -> SavedState | None:
        """The latest, if most of it was the same in the one before."""
        return [*self._latest[node].values()][-1] if self._steady.get(node) else None

    def forget(self, node: str) -> None:
        """A node that is added later under a removed one's name starts fresh, unless it has `keep`."""
        self._latest.pop(node, None)
        self._steady.pop(node, None)
        self._removals[node] = self._writer.submit(shutil.rmtree, self._folder / node, ignore_errors=True)

    def flush(self) -> Future[None]:
        """Done when all is written. What failed is tried once more, since there may be room by now."""

        def retry() -> None:
            for (path, agent), (_, saved) in list(self._failures.items()):
                if path in self._locked or path.is_relative_to(self._folder):
                    self._unwritten.setdefault((path, agent), saved)
                    self._write(path, path.parent.name, agent)

        return self._writer.submit(retry)

    def close(self) -> None:
        self._writer.shutdown()
        self._locks.close()

    def _lock(self, society: Society, node: str) -> None:
        path = self._path(society, node)
        if society.nodes[node].keep and not self._may_keep and node not in self._notices:
            text = f"what {node} learns is not kept: another {society.name} ran first; {_state.RENAME_ADVICE}"
            self._notices[node] = Notice(text, is_failure=False)
            _log.warning("%s", text)
        if path == kept_path(society.name, node) and path not in self._locked:
            _state.lock_state(society.name, node, self._locks)
            self._locked.add(path)

    def _path(self, society: Society, node: str) -> Path:
        is_kept = self._may_keep and society.nodes[node].keep
        return kept_path(society.name, node) if is_kept else self._folder / node / "state.cams"

    def _write(self, path: Path, node: str, agent: str) -> None:
        if saved := self._unwritten.pop((path, agent), None):
            try:
                _state.write_state(path, saved)
            except (OSError, CamsError) as error:
                self._fail(path, node, saved, error)
            else:
                self._written.add(path)
                self._failures.pop((path, agent), None)

    def _fail(self, path: Path, node: str, saved: SavedState, error: Exception) -> None:
        self._written.discard(path)
        cause = f"cannot write {path} ({error.strerror if isinstance(error, OSError) else error})"
        text = f"the state of {node} was not saved: {cause}; the checkpoint before it stays"
        if (path, saved.agent) not in self._failures:
            _log.error("%s", text)
        self._failures[path, saved.agent] = (Notice(text, is_unsaved_state=True), saved)
