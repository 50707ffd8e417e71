"""This machine's CURVE key, and the public keys of the machines that it trusts."""

import re
from contextlib import suppress
from pathlib import Path

import zmq
from zmq.utils import z85

from cams._drafts import drafted
from cams._errors import SocietyError, unknown
from cams._files import home, read_text, write_atomically

_PREFIX = "cams1-"


def secret_key() -> bytes:
    """Made on first use, in a file that only its owner can read."""
    path = home() / "keys" / "secret"
    if not path.exists():
        key = _format_key(z85.decode(zmq.curve_keypair()[1])).encode()
        with drafted(path, key, 0o600) as draft, suppress(FileExistsError):
            path.hardlink_to(draft)  # Unlike a rename, this never replaces a key made meanwhile.
    return parse_key(read_text(path, 1000, "key"), str(path))


def public_key() -> str:
    return _format_key(z85.decode(zmq.curve_public(z85.encode(secret_key()))))


def trusted() -> dict[str, str]:
    files = _trusted_files()
    return {file.stem: _format_key(parse_key(read_text(file, 1000, "key"), str(file))) for file in files}


def trust(name: str, key: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise SocietyError(f"{name!r} will not do as a host's name; use letters, digits, - . and _")
    write_atomically(_trusted_folder() / f"{name}.pub", _format_key(parse_key(key, repr(key[:80]))).encode())


def forget(name: str) -> None:
    files = _trusted_files()
    if name not in (names := {file.stem for file in files}):
        raise SocietyError(unknown("trusted host", name, names))
    for file in files:
        if file.stem == name:
            file.unlink()


def key_of(host: str) -> str:
    if key := trusted().get(host):
        return key
    advice = f"run `cams keys` there, then `cams keys trust {host} KEY` here"
    raise SocietyError(f"no key for host {host}: {advice}")


def parse_key(text: str, origin: str = "the key") -> bytes:
    if match := re.fullmatch(_PREFIX + "([0-9a-f]{64})", text.strip().lower()):
        return bytes.fromhex(match[1])
    if re.match(r"cams([2-9]|\d\d+)-", text.strip().lower()):
        raise SocietyError(f"{origin} is a key of a newer version; upgrade cams on this machine")
    raise SocietyError(f"{origin} is not a key: `cams keys` prints one, as {_PREFIX} and 64 hex digits")


def _format_key(key: bytes) -> str:
    return _PREFIX + key.hex()


def _trusted_files() -> list[Path]:
    """Editors and macOS leave hidden files. Of two spellings, the one that `trust` writes is last."""
    return sorted(_trusted_folder().glob("[!.]*.[Pp][Uu][Bb]"))


def _trusted_folder() -> Path:
    return home() / "keys" / "trusted"
