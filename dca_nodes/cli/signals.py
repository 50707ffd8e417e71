"""How a command meets SIGTERM and the closing of its terminal."""

import errno
import io
import signal
import sys
from contextlib import ExitStack
from typing import Any


def handle_termination() -> None:
    """Make SIGTERM and SIGHUP unwind the command, as Ctrl-C does, so that it saves and cleans up."""
    for number in _not_ignored(signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _exit)
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and stream.isatty():
            terminal = io.BufferedWriter(_Terminal(stream.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(terminal, stream.encoding, stream.errors, line_buffering=True)
            setattr(sys, name, text)


class Interruption(ExitStack):
    """From the first call of `came`, holds a signal back until the caller asks, at a moment that suits it."""

    number = 0
    _listening = False

    def came(self) -> bool:
        if not self._listening:
            self._listening = True
            for number in (signal.SIGINT, signal.SIGTERM, *_not_ignored(signal.SIGHUP)):
                self.callback(signal.signal, number, signal.signal(number, self._note))
        return self.number != 0

    def _note(self, number: int, _: object) -> None:
        self.number = number
        self.close()  # A second Ctrl-C or SIGTERM acts at once.
        _ignore_hang_ups()


class _Terminal(io.FileIO):
    """Once its window has closed, every write fails, which must not get in the way of saving."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return len(data)


def _not_ignored(*numbers: int) -> list[int]:
    """Without those that the user had ignored, as `nohup` does."""
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]


def _exit(number: int, _: object) -> None:
    _ignore_hang_ups()
    sys.exit(128 + number)


def _ignore_hang_ups() -> None:
    """A closing terminal sends two: one through the shell, and one when the shell has ended."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
