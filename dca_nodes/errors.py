"""The two ways a command fails. Each message names the cause and the fix."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class BadInput(ValueError):
    """A file, option or value that the user gave cannot be used. Commands exit with 2."""


class Failure(RuntimeError):
    """The input was fine, but something outside it went wrong. Commands exit with 1."""


@contextmanager
def writing(where: object, fix: str, kind: type[BadInput | Failure] = BadInput) -> Iterator[None]:
    """Explains a write that fails within the block."""
    try:
        yield
    except OSError as error:
        raise kind(f"cannot write to {where}: {error.strerror}; {fix}") from None


def missing_extra(extra: str, need: str) -> Failure:
    """With this interpreter's own pip the name means the installed package, however that was installed."""
    return Failure(
        f"{need}; run: {shlex.join([sys.executable, '-m', 'pip', 'install', f'cams-dca[{extra}]'])}"
    )
