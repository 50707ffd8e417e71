"""The files into which the games' recorders write demos."""

import itertools
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dca_nodes.errors import Failure


class DemoFiles:
    """One open demo at a time, named for its map and society. It replaces no file.

    Every write goes to disk as it comes, so a crash leaves a demo that is merely cut short.
    """

    def __init__(self, folder: Path, society: str, suffix: str, ending: bytes) -> None:
        self._folder, self._society, self._suffix, self._ending = folder, society, suffix, ending
        self._file: BinaryIO | None = None

    def begin(self, map_name: str) -> None:
        self.close()
        stem = re.sub(r"[^\w-]", "_", f"{map_name[:40]}-{self._society[:40]}", flags=re.ASCII)
        with self._explained():
            self._folder.mkdir(parents=True, exist_ok=True)
            for name in itertools.chain([stem], (f"{stem}-{copy}" for copy in itertools.count(2))):
                with suppress(FileExistsError):
                    self._file = (self._folder / f"{name}{self._suffix}").open("xb", buffering=0)
                    return

    def write(self, data: bytes) -> None:
        """Does nothing while no demo is open."""
        if self._file:
            with self._explained():
                self._file.write(data)

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            with suppress(OSError), file:  # On a full disk this would hide the error that `write` gave.
                file.write(self._ending)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Failure(
                f"cannot record a demo in {self._folder}: {error.strerror}; choose another folder"
            ) from None
