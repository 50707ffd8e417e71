"""The bootstrap's handles on the zygote and on each spawner."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec

from cams._wire.control import AGENT_NAME_BYTES, Birth, Exited, Spawned, SpawnerStarted
from cams._wire.loop import Loop
from cams._wire.packets import encode

_decode = msgspec.msgpack.Decoder(SpawnerStarted | Spawned | Exited).decode


class Zygote:
    def __init__(self) -> None:
        self._start()

    def fork(self, agent: str, connection: int, output: int) -> None:
        request = agent.encode()[:AGENT_NAME_BYTES] or b":"  # An empty one would read as the end.
        try:
            socket.send_fds(self._requests, [request], [connection, output])
        except ConnectionError:
            self.close()
            self._start()
            socket.send_fds(self._requests, [request], [connection, output])

    def close(self) -> None:
        """End it, and with it every process below."""
        self._requests.close()
        try:
            self._process.wait(2)
        except subprocess.TimeoutExpired:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _start(self) -> None:
        self._requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            command = [sys.executable, "-u", "-c", "from cams._bootstrap.zygote import main; main()"]
            self._process = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )


class Spawner:
    """Forks each process of one node, and passes on its exits and what it prints."""

    def __init__(
        self,
        zygote: Zygote,
        agent: str,
        loop: Loop,
        on_exit: Callable[[Exited], None],
        on_output: Callable[[str], None],
    ) -> None:
        self.node_pid: int | None = None
        self.is_open = True
        self._pid: int | None = None
        self._loop = loop
        self._on_exit = on_exit
        self._on_output = on_output
        self._unfinished_line = b""
        ours, theirs = socket.socketpair()
        self._output, their_output = os.pipe()
        os.set_blocking(self._output, False)
        with theirs:
            zygote.fork(agent, theirs.fileno(), their_output)
        os.close(their_output)
        self._connection = Connection(ours.detach())
        loop.watch(self._connection.fileno(), self._receive)
        loop.watch(self._output, self._read_output)

    def spawn(self, birth: Birth) -> None:
        with suppress(ConnectionError):  # `_receive` reports a dead spawner.
            self._connection.send_bytes(encode(birth))

    def signal_node(self, number: signal.Signals, *, and_children: bool = False) -> None:
        if self.node_pid:
            with suppress(ProcessLookupError, PermissionError):
                (os.killpg if and_children else os.kill)(self.node_pid, number)

    def close(self) -> None:
        """End the spawner and its node, at once."""
        if not self.is_open:
            return
        self.is_open = False
        self.signal_node(signal.SIGKILL, and_children=True)
        self.node_pid = None
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGTERM)
        self._read_output()
        self._loop.unwatch(self._connection.fileno())
        self._loop.unwatch(self._output)
        self._connection.close()
        os.close(self._output)

    def _receive(self) -> None:
        if not self._connection.poll():
            return
        try:
            message = _decode(self._connection.recv_bytes())
        except (EOFError, OSError):
            self._pid = None
            self.close()
            message = Exited(-signal.SIGKILL)
        match message:
            case SpawnerStarted(pid):
                self._pid = pid
            case Spawned(pid):
                self.node_pid = pid
            case Exited():
                self.node_pid = None
                self._on_exit(message)

    def _read_output(self) -> None:
        try:
            chunk = os.read(self._output, 1 << 16)
        except BlockingIOError:
            return
        if not chunk:
            self._loop.unwatch(self._output)
        lines, _, rest = (self._unfinished_line + chunk).rpartition(b"\n")
        if len(rest) > 1 << 16 or not chunk:
            lines, rest = b"\n".join(filter(None, [lines, rest])), b""
        self._unfinished_line = rest
        if lines:
            self._on_output(lines.decode(errors="replace"))
