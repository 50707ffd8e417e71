"""The dedicated server's console. It prints on a pseudo-terminal, the only output that it does not buffer."""

import os
import re
import secrets
import select
import socket
import termios
import threading
import time
from collections import deque
from functools import lru_cache

from dca_nodes.errors import BadInput, Failure
from dca_nodes.games.quake2.protocol.reader import plain_text

MAX_LINE = 250  # the server reads 256 bytes at a time
ANSWER_SECONDS = 30.0

_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_SHUTDOWN = "==== ShutdownGame ===="
_LINES_KEPT = 2000
_LINES_QUOTED, _LINES_SEARCHED = 8, 30


class ServerConsole:
    """Give `far_ends` to the server, then call `attached`."""

    def __init__(self) -> None:
        self._terminal, far_terminal = os.openpty()
        # Each read gives the server one whole line, at less cost than a terminal would.
        self._input, far_input = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._input.setblocking(False)
        self.far_ends = far_input.detach(), far_terminal
        self._unclosed = list(self.far_ends)
        modes = termios.tcgetattr(far_terminal)
        modes[1] &= ~termios.OPOST
        termios.tcsetattr(far_terminal, termios.TCSANOW, modes)
        os.set_blocking(self._terminal, False)
        self._readable = select.poll()
        self._readable.register(self._terminal, select.POLLIN)
        self._unread: deque[str] = deque(maxlen=_LINES_KEPT)
        self._history: deque[str] = deque(maxlen=_LINES_KEPT)
        self._partial = b""
        self._marker = f"done-{secrets.token_hex(4)}-"
        self._commands = 0
        self._lock = threading.Lock()
        self._drainer: threading.Thread | None = None
        self._closing = False
        self.has_seen_shutdown = False

    def attached(self, *, drain: bool) -> None:
        """With `drain`, a thread reads what nobody asks for, which would in time block the server."""
        self._close_far_ends()
        if drain:
            self._drainer = threading.Thread(target=self._drain, name="q2ded console", daemon=True)
            self._drainer.start()

    def run(self, command: str) -> str:
        """Run a command and return what was printed meanwhile."""
        if len(command) > MAX_LINE or not (command.isascii() and command.isprintable()):
            raise BadInput(f"a console command is one line of at most {MAX_LINE} ASCII characters")
        with self._lock:
            self._fill()
            self._unread.clear()
            self._commands += 1
            marker, output = f"{self._marker}{self._commands}.", []
            self.write(command)
            give_up_at, retry_after = time.monotonic() + ANSWER_SECONDS, 0.004
            # Loading a map puts off whatever is queued behind it, so the marker may have to be sent again.
            while time.monotonic() < give_up_at:
                self.write(f"echo {marker}")
                retry_at, retry_after = time.monotonic() + retry_after, retry_after * 1.5
                while (line := self.read_line(retry_at)) is not None:
                    if text := line.partition(self._marker)[0]:
                        output.append(text)
                    if line.rstrip().endswith(marker):
                        return "\n".join(output)
            raise self.failure(f"has not answered for {ANSWER_SECONDS:.0f} s")

    def write(self, line: str) -> None:
        try:
            self._input.send(line.encode("ascii") + b"\n")
        except OSError:
            raise self.failure("has stopped") from None

    def read_line(self, until: float) -> str | None:
        """The next line, or None when the monotonic clock reaches `until`."""
        while not self._unread:
            if not self._readable.poll(max(0.0, until - time.monotonic()) * 1000):
                return None
            if not self._fill():
                raise self.failure("has stopped")
        return self._unread.popleft()

    def failure(self, what: str) -> Failure:
        """An error that quotes the server's last output, without the rules and our own chatter."""
        self._fill()
        noise = re.compile(rf"[-=* ]*$|{self._marker}|Rcon from|rcon |sv highclamp")
        lines = [line for line in [*self._history, plain_text(self._partial)] if not noise.match(line)]
        last_lines = "".join(f"\n  {line}" for line in lines[-_LINES_QUOTED:])
        return Failure(f"the Quake II server {what}. Its last output was:{last_lines}")

    def last_error(self) -> str:
        """What the server gave as the cause, if an error is among its last lines."""
        lines = reversed(list(self._history)[-_LINES_SEARCHED:])
        return next((line.removeprefix("ERROR: ") for line in lines if line.startswith("ERROR: ")), "")

    def close(self) -> None:
        self._closing = True
        self._close_far_ends()
        self._input.close()
        if self._drainer:
            self._drainer.join()
        os.close(self._terminal)

    def _close_far_ends(self) -> None:
        while self._unclosed:
            os.close(self._unclosed.pop())

    def _fill(self) -> bool:
        """Take in what has been printed. False once the server is gone."""
        try:
            data = os.read(self._terminal, 65536)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        *lines, self._partial = (self._partial[-4096:] + data).split(b"\n")
        texts = list(map(_text_of, lines))
        self._unread += texts
        self._history += texts
        self.has_seen_shutdown |= _SHUTDOWN in texts
        return bool(data)

    def _drain(self) -> None:
        readable = select.poll()
        readable.register(self._terminal, select.POLLIN)
        alive = True
        while alive and not self._closing:
            readable.poll(1000)
            with self._lock:
                alive = self._fill()


@lru_cache(maxsize=16)
def _text_of(line: bytes) -> str:
    """Each step prints the same few lines."""
    return plain_text(_COLOUR.sub(b"", line))
