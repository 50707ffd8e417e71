"""Where cams keeps things, and how it reads and writes them."""

import codecs
import os
from pathlib import Path

from cams._drafts import drafted
from cams._errors import SocietyError, explained


def home() -> Path:
    """The root of run state, keys and saved learning. `CAMS_HOME` moves it."""
    if chosen := os.environ.get("CAMS_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("cams")


def node_folder(society: str, node: str) -> Path:
    return home() / "saved" / society / node


def write_atomically(
    path: Path, data: bytes, *, private: bool = False, keep_as: Path | None = None, durable: bool = True
) -> None:
    """Replace `path`, so that a reader or a crash meets the old content or the new, never a mix.

    Only its owner can read a `private` file. The file that was there moves to `keep_as`.
    A `durable` write also survives a power cut.
    """
    with drafted(path, data, 0o600 if private else 0o666, durable) as draft:
        if keep_as and path.exists():
            path.replace(keep_as)
        draft.replace(path)


def read_text(path: Path, limit: int, what: str) -> str:
    """The text of a user's file, whatever its byte order mark and line endings."""
    failure = f"cannot read the {what} {path}"
    with explained(failure, OSError, advice="check the path"), path.open("rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise SocietyError(f"{path} is over {limit:,} bytes, the limit for a {what}; use a smaller file")
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        advice = f"save the {what} as UTF-8"
        raise SocietyError(f"{path}: byte {error.start} is not valid text; {advice}") from None
