"""The bootstrap's handle on a node that runs in a user's own process, as under `cams debug`."""

import os
import signal
import socket
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec
from msgspec.structs import replace

from cams._wire.control import Birth, Exited, Loan
from cams._wire.loop import Loop
from cams._wire.packets import encode


class Borrower:
    """Stands in for a `Spawner`, for one life of the node. It never suspends or kills the process."""

    def __init__(self, path: str, loop: Loop, on_exit: Callable[[Exited], None]) -> None:
        self.node_pid: int | None = None
        self.is_open = True
        self._path = path
        self._loop = loop
        self._on_exit = on_exit
        self._connection: Connection | None = None

    def spawn(self, birth: Birth) -> None:
        try:
            with socket.socket(socket.AF_UNIX) as stream:
                stream.connect(self._path)
                self.node_pid = struct.unpack(
                    "i", stream.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 4)
                )[0]
                self._connection = Connection(stream.detach())
            self._loop.watch(self._connection.fileno(), self._end)
            # With the folder and the path that the node's own processes have.
            loan = Loan(replace(birth, folder=birth.folder or os.getcwd()), sys.path)  # noqa: PTH109
            self._connection.send_bytes(encode(loan))
        except OSError:
            self._loop.after(0.0, self._end)

    def signal_node(self, number: signal.Signals, *, and_children: bool = False) -> None:
        if self.node_pid and number == signal.SIGTERM:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(self.node_pid, number)

    def close(self) -> None:
        self.is_open, self.node_pid = False, None
        if self._connection:
            self._loop.unwatch(self._connection.fileno())
            self._connection.close()
            self._connection = None

    def _end(self) -> None:
        """The process has said how the node ended, or has died."""
        if not self.is_open:
            return
        exited = Exited(1)
        with suppress(EOFError, OSError, msgspec.DecodeError):
            if self._connection and self._connection.poll():
                exited = msgspec.msgpack.decode(self._connection.recv_bytes(), type=Exited)
        self.close()
        self._on_exit(exited)
