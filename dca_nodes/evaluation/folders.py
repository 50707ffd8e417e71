"""A folder for the results of one game or duel."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dca_nodes.errors import BadInput, writing
from dca_nodes.files import LOCK, Claim


@contextmanager
def fresh_folder(folder: Path, kind: str, results: Iterable[str]) -> Iterator[Claim]:
    """Make sure, before any play, that files can be written, and that none of `results` is there or will be.

    `kind` is such as "duel". A folder that was made for nothing is removed again.
    """
    is_new, lock = not folder.exists(), folder / LOCK
    with writing(folder, "give --out another folder"):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    with Claim(lock, f"another {kind} is being played into {folder}; give --out a new folder") as claim:
        try:
            if any((folder / name).exists() for name in results):
                raise BadInput(f"{folder} holds the results of another {kind}; give --out a new folder")
            yield claim
        finally:
            with suppress(OSError):
                lock.unlink()
                if is_new:
                    folder.rmdir()
