"""The file that becomes another in one step, and that no kill leaves for ever.

The twin of `cams._drafts`, for the libraries that import no runtime. A test keeps the two alike.
"""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_UNLOCKED_SECONDS = 60.0
"""Where a draft is born with its name, it is empty and unlocked for a moment; this is far longer."""


@contextmanager
def drafted(path: Path, data: bytes, mode: int = 0o666, durable: bool = True) -> Iterator[Path]:
    """A hidden file beside `path` that holds `data`, to be moved or linked there within the block.

    It has no name until it is whole, so a kill while it is written leaves nothing. It is locked throughout,
    so a later write to the folder can tell a draft whose writer was killed, and removes it.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned(path)
    draft = path.with_name(f".cams-draft-{os.urandom(8).hex()}")
    try:
        with os.fdopen(_create(draft, mode), "wb") as file:
            with suppress(OSError):  # Where nothing can be locked, nothing is cleared either.
                fcntl.flock(file, fcntl.LOCK_EX)
            file.write(data)
            file.flush()
            if durable:
                os.fsync(file.fileno())
            if not draft.exists():
                # Only when it is given a descriptor does Python follow the link in /proc.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
            yield draft
    except OSError as error:
        error.filename = str(path)  # A full disk names no file, and the draft's name would mean nothing.
        del error.filename2
        raise
    finally:
        draft.unlink(missing_ok=True)


def _create(draft: Path, mode: int) -> int:
    if Path("/proc/self/fd").is_dir():
        with suppress(OSError):  # NFS, for one, has no files without a name.
            return os.open(draft.parent, os.O_WRONLY | os.O_TMPFILE, mode)
    return os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)


def _clear_abandoned(path: Path) -> None:
    # The first release called a draft .NAME.1a2b3c4d. A user may well call a copy .NAME.20260131.
    drafts = re.compile(rf"\.cams-draft-[0-9a-f]{{16}}|\.{re.escape(path.name)}\.(?!20\d{{6}})[0-9a-f]{{8}}")
    with suppress(OSError), os.scandir(path.parent) as entries:
        for entry in entries:
            if drafts.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                with suppress(OSError), (draft := Path(entry)).open("rb") as file:
                    found = os.fstat(file.fileno())
                    if found.st_size or time.time() - found.st_mtime > _UNLOCKED_SECONDS:
                        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                        draft.unlink()
