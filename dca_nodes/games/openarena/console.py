"""The server's console, on a socket that keeps each thing that it prints apart from the next.

A player's name may hold a line break, so lines alone could not tell the server's words from a player's.
"""

import secrets
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from dca_nodes.errors import Failure

ANSWER_SECONDS = 60.0

_DRAIN_SECONDS = 0.1
"""The listener is called this often even in silence, since the log follows a print a moment later."""
_MAX_PRINT = 8192
_PRINTS_KEPT, _LINES_QUOTED = 200, 8


class ServerConsole:
    """Give `far_ends` to the server, then call `attached`. `listener` is given all that the server prints."""

    def __init__(self, listener: Callable[[list[str]], None]) -> None:
        # Two, since the server sets its input never to wait, and on a shared one would then lose output.
        self._input, far_input = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._output, far_output = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._far, self.far_ends = (far_input, far_output), (far_input.fileno(), far_output.fileno())
        self._input.settimeout(ANSWER_SECONDS)
        self._output.setblocking(False)
        self._listener = listener
        self._history: deque[str] = deque(maxlen=_PRINTS_KEPT)
        self._drainer: threading.Thread | None = None
        self._has_ended = False
        self.secret = f"dca-{secrets.token_hex(8)}"
        """What holds this word was printed for us, and is no part of the output."""
        self.lock = threading.RLock()
        """Held while `listener` runs."""

    def attached(self, *, drain: bool) -> None:
        """With `drain`, a thread reads what nobody asks for, which would in time block the server."""
        for end in self._far:
            end.close()
        if drain:
            self._drainer = threading.Thread(target=self._drain, name="ioq3ded console", daemon=True)
            self._drainer.start()

    def run(self, command: str) -> list[str]:
        """Type a command, and return what was printed meanwhile."""
        with self.lock:
            self.read()
            marker = f"{self.secret}-{secrets.token_hex(4)}"
            self.write(command)
            self.write(f"echo {marker}")
            return self.read_until(marker)

    def write(self, line: str) -> None:
        try:
            self._input.send(f"{line}\n".encode("ascii"))
        except OSError:
            raise self.failure("has stopped") from None

    def read_until(self, marker: str) -> list[str]:
        printed: list[str] = []
        give_up_at = time.monotonic() + ANSWER_SECONDS
        while True:
            if not self._wait(give_up_at - time.monotonic()):
                raise self.failure(f"has not answered for {ANSWER_SECONDS:.0f} s")
            printed += (news := self.read())
            if any(marker in it for it in news):
                return [it for it in printed if self.secret not in it]
            if self._has_ended:
                raise self.failure("has stopped")

    def read(self) -> list[str]:
        """Take in what has been printed, without waiting."""
        news: list[str] = []
        with self.lock:
            try:
                while data := self._output.recv(_MAX_PRINT):
                    news.append(data.decode("latin-1"))
                self._has_ended = True
            except OSError as error:
                self._has_ended |= not isinstance(error, BlockingIOError)
            self._history.extend(it for it in news if self.secret not in it)
            self._listener(news)
        return news

    def failure(self, what: str) -> Failure:
        """An error that quotes the server's last output."""
        with self.lock:
            self.read()
            lines = [line for line in "".join(self._history).splitlines() if line.strip("-=* ")]
        quoted = ("".join(filter(str.isprintable, line[:200])) for line in lines[-_LINES_QUOTED:])
        return Failure("\n  ".join([f"the OpenArena server {what}. Its last output was:", *quoted]))

    def close(self) -> None:
        for end in (*self._far, self._input):
            end.close()
        with suppress(OSError):
            self._output.shutdown(socket.SHUT_RDWR)
        if self._drainer:
            self._drainer.join()
        self._output.close()

    def _wait(self, seconds: float) -> bool:
        readable = select.poll()
        readable.register(self._output, select.POLLIN)
        return bool(readable.poll(max(0.0, seconds) * 1000))

    def _drain(self) -> None:
        while not self._has_ended:
            self._wait(_DRAIN_SECONDS)
            self.read()
