"""Temporary folders that go even if their owner is killed: the next owner of such a folder clears them."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_MARK = "dca-scratch.lock"


@contextmanager
def held(folder: Path, prefix: str) -> Iterator[None]:
    """Own a new folder, and remove it after the block. Its fellows are those beside it with this prefix."""
    _clear_abandoned(folder.parent, prefix)
    try:
        with (unlocked := folder / f"{_MARK}.new").open("xb") as mark:
            with suppress(OSError):  # Where nothing can be locked, nothing is cleared either.
                fcntl.flock(mark, fcntl.LOCK_EX)
                unlocked.rename(folder / _MARK)
            yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _clear_abandoned(parent: Path, prefix: str) -> None:
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):
            if folder.lstat().st_uid == os.geteuid():
                with (folder / _MARK).open("rb") as mark:
                    fcntl.flock(mark, fcntl.LOCK_SH | fcntl.LOCK_NB)
                shutil.rmtree(folder)
