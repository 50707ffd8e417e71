"""Each node's latest checkpoint, kept on the launching host so that it outlives any other."""

import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from cams._errors import CamsError
from cams._society.model import Society
from cams._state import SavedState, kept_path, read_state, write_state

_log = logging.getLogger("cams")


class Checkpoints:
    """Writes on a thread of its own, since a slow disk must not hold up attention."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._latest: dict[str, SavedState] = {}
        self._unwritten: dict[Path, SavedState] = {}
        self._failing: set[Path] = set()
        self._writer = ThreadPoolExecutor(1)

    def get(self, society: Society, node: str) -> SavedState | None:
        return self._latest.get(node) or read_state(self._path(society, node))

    def put(self, society: Society, node: str, saved: SavedState) -> None:
        path = self._path(society, node)
        if saved != self._latest.get(node) or path in self._failing:
            self._latest[node] = self._unwritten[path] = saved
            self._writer.submit(self._write, path)

    def forget(self, node: str) -> None:
        """A node that is added later under a removed one's name starts fresh, unless it has `keep`."""
        self._latest.pop(node, None)
        self._writer.submit(self._remove, node).result()

    def close(self) -> None:
        self._writer.shutdown()

    def _path(self, society: Society, node: str) -> Path:
        return (
            kept_path(society.name, node) if society.nodes[node].keep else self._folder / node / "state.cams"
        )

    def _write(self, path: Path) -> None:
        if saved := self._unwritten.pop(path, None):
            try:
                write_state(path, saved)
                self._failing.discard(path)
            except (OSError, CamsError) as error:
                if path not in self._failing:
                    _log.error("cannot write %s (%s); the checkpoint before it stays", path, error)
                self._failing.add(path)

    def _remove(self, node: str) -> None:
        with suppress(OSError):
            for file in (self._folder / node).iterdir():
                file.unlink()
