"""The errors that callers of cams meet."""

import difflib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import msgspec

MALFORMED = (msgspec.DecodeError, ValueError, RecursionError)
"""What decoding raises on bad bytes."""

_log = logging.getLogger("cams")


class CamsError(Exception):
    """Something failed while running. The text is written for the user."""


class SocietyError(CamsError):
    """A society, an agent or a request is wrong as written. Nothing was changed."""


class Fatal(CamsError):
    """Raised by an agent to stop the whole society with a plain message, and no restart."""


class Notice(msgspec.Struct, frozen=True):
    """Something lost or amiss, of which the user must be told."""

    text: str
    is_failure: bool = True
    is_unsaved_state: bool = False


def report(notices: Iterable[Notice], *, strict: bool) -> None:
    """Log them, but raise for the failures among them if `strict`."""
    failures = []
    for notice in notices:
        if strict and notice.is_failure:
            failures.append(notice.text)
        else:
            _log.warning("%s", notice.text)
    if failures:
        raise CamsError("\n".join(failures))


@contextmanager
def explained(
    failure: str, *causes: type[Exception], advice: str = "", raises: type[Exception] = SocietyError
) -> Iterator[None]:
    """Turn any of `causes` into an error that says what failed, why, and what to do."""
    try:
        yield
    except causes as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise raises(f"{failure}: {reason}" + (advice and f"; {advice}")) from None


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is no known `what`, with the nearest valid name or else all of them."""
    names = sorted(valid)
    if nearest := difflib.get_close_matches(name.lower(), names, n=1):
        return f"unknown {what} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {what} {name!r}; " + (f"choose from {', '.join(names)}" if names else "there are none")
