"""Digests of the code, weights and settings on which a game rests."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

import cams
import dca_nodes
from dca_nodes.errors import BadInput

PACKAGES = (cams, dca_nodes)
MAX_FILES, MAX_BYTES = 10_000, 4 << 30


class Digests(msgspec.Struct, frozen=True):
    """Each is empty if there are no such files."""

    code: str = ""
    """Of Python files."""
    weights: str = ""
    """Of all others."""

    @classmethod
    def of(cls, files: Mapping[str, str]) -> "Digests":
        """From each file's digest. Paths do not count, so equal files give equal digests on any machine."""
        code = sorted(digest for path, digest in files.items() if path.endswith(".py"))
        weights = sorted(digest for path, digest in files.items() if not path.endswith(".py"))
        return cls(*(digest_of(it) if it else "" for it in (code, weights)))


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value, order="deterministic")).hexdigest()[:16]


def file_digests(paths: Iterable[Path | str]) -> dict[str, str]:
    """The start of each file's SHA-256, by its path."""
    digests = {}
    for path in paths:
        try:
            with Path(path).open("rb") as file:
                digests[str(path)] = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        except OSError as error:
            raise BadInput(
                f"cannot read {path}, which a player uses: {error.strerror}; put it back"
            ) from None
    return digests


def own_files(society: cams.Society, out: Path) -> dict[str, str]:
    """The digests of what a society uses besides this release. The results in `out` are no part of it."""
    used = cams.used_files(society, without=tuple(it.__name__ for it in PACKAGES))
    files = [it for it in used if it.suffix == ".py" or not _is_result(it, out.resolve())]
    if len(files) > MAX_FILES or sum(it.stat().st_size for it in files) > MAX_BYTES:
        raise BadInput(
            f"{society.name} uses over {MAX_FILES:,} files or {MAX_BYTES >> 30} GiB, too much to check for"
            " changes; have its settings name single files, and not a large folder"
        )
    return file_digests(files)


def release_digests() -> Digests:
    """Of the runtime, the games and the shipped agents, as they are on disk now."""
    folders = [Path(it.__path__[0]) for it in PACKAGES]
    return Digests.of(
        file_digests(it for top in folders for kind in ("py", "safetensors") for it in top.rglob(f"*.{kind}"))
    )


def _is_result(file: Path, out: Path) -> bool:
    return file.suffix in (".json", ".csv", ".html") and file.resolve().parent in (out, out / "games")
