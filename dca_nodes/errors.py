"""The two ways a command fails. Each message names the cause and the fix."""

import shlex
import sys


class BadInput(ValueError):
    """A file, option or value that the user gave cannot be used. Commands exit with 2."""


class Failure(RuntimeError):
    """The input was fine, but something outside it went wrong. Commands exit with 1."""


def missing_extra(extra: str, need: str) -> Failure:
    """With this interpreter's own pip the name means the installed package, however that was installed."""
    return Failure(
        f"{need}; run: {shlex.join([sys.executable, '-m', 'pip', 'install', f'cams-dca[{extra}]'])}"
    )
