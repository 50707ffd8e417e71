"""Each node's latest checkpoint, kept on the launching host so that it outlives any other."""

import logging
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cams._errors import CamsError
from cams._society.model import Society
from cams._state import SavedState, kept_path, read_state, read_state_of, write_state

_log = logging.getLogger("cams")


class Checkpoints:
    """Writes on a thread of its own, since a slow disk must not hold up attention."""

    def __init__(self, folder: Path, *, may_keep: bool = True) -> None:
        """Of two runs of one society, only the first `may_keep`: the second reads what is kept, no more."""
        self._may_keep = may_keep
        self._folder = folder
        self._latest: dict[str, dict[str, SavedState]] = {}
        self._unwritten: dict[tuple[Path, str], SavedState] = {}
        self._written: set[Path] = set()
        self._last_error: type | None = None
        self._writer = ThreadPoolExecutor(1)

    def get(self, society: Society, node: str, agent: str) -> SavedState | None:
        """The latest from this class of agent, or from any if `agent` is empty."""
        for saved in reversed(self._latest.get(node, {}).values()):
            if agent in ("", saved.agent):
                return saved
        paths = [self._path(society, node)] + [kept_path(society.name, node)] * society.nodes[node].keep
        stored = (read_state_of(agent, path) if agent else read_state(path) for path in paths)
        return next(filter(None, stored), None)

    def put(self, society: Society, node: str, saved: SavedState) -> None:
        path, latest = self._path(society, node), self._latest.setdefault(node, {})
        if society.nodes[node].keep and not self._may_keep and not latest:
            _log.warning("what %s learns is not kept: another %s runs; use --name", node, society.name)
        is_news = latest.pop(saved.agent, None) != saved
        latest[saved.agent] = saved
        if is_news or path not in self._written:
            self._unwritten[path, saved.agent] = saved
            self._writer.submit(self._write, path, saved.agent)

    def forget(self, node: str) -> None:
        """A node that is added later under a removed one's name starts fresh, unless it has `keep`."""
        self._latest.pop(node, None)
        self._writer.submit(shutil.rmtree, self._folder / node, ignore_errors=True).result()

    def close(self) -> None:
        self._writer.shutdown()

    def _path(self, society: Society, node: str) -> Path:
        return (
            kept_path(society.name, node)
            if self._may_keep and society.nodes[node].keep
            else self._folder / node / "state.cams"
        )

    def _write(self, path: Path, agent: str) -> None:
        if saved := self._unwritten.pop((path, agent), None):
            try:
                write_state(path, saved)
            except (OSError, CamsError) as error:
                self._written.discard(path)
                if type(error) is not self._last_error:
                    _log.error("cannot write %s (%s); the checkpoint before it stays", path, error)
                self._last_error = type(error)
            else:
                self._written.add(path)
                self._last_error = None
