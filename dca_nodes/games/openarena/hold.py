"""Holding the unmodified server still between frames. docs/openarena-server.md gives the reasons.

The server is held while `writeconfig` waits to open a named pipe. Once let go, it runs a script that we have
just written, which ends by waiting at the other pipe. Commands that hold no `wait` take no game time.
"""

import os

from dca_nodes.errors import Failure, writing
from dca_nodes.games.openarena.console import ServerConsole
from dca_nodes.games.openarena.process import ServerProcess

# Each `wait` ends a turn of the server's loop. Only a turn that begins after the hold reads the players'
# moves, so the first is short and runs no frame. The built-in bots sit it out: they steer once in each
# turn, and an empty one would reset the speed at which they are turning.
FRAME = "set bot_pause 1; set fixedtime 1; wait; set bot_pause 0; set fixedtime 49; wait"


class Hold:
    def __init__(self, process: ServerProcess, console: ServerConsole) -> None:
        self._console = console
        self._pipes = [process.files / f"{console.secret}-{side}.cfg" for side in "ab"]
        self._script = process.files / "next.cfg"
        for pipe in self._pipes:
            os.mkfifo(pipe, 0o600)
            process.give(pipe)
        console.write(self._waiting_at(0))
        console.read_until(self._pipes[0].name)

    def run(self, commands: str) -> list[str]:
        """Let the server run these, and return what it printed by the time it is held again."""
        with writing(self._script.parent, "make room, or set TMPDIR", Failure):
            script = os.open(self._script, os.O_WRONLY | os.O_CREAT, 0o644)
            try:
                os.fchmod(script, 0o644)
                text = f"{commands}\n{self._waiting_at(1)}\n".encode("ascii")
                os.ftruncate(script, os.write(script, text))
            finally:
                os.close(script)
        # What the server writes fits in the pipe, and goes with it.
        release = os.open(self._pipes[0], os.O_RDONLY | os.O_NONBLOCK)
        try:
            self._pipes.reverse()
            return self._console.read_until(self._pipes[0].name)
        finally:
            os.close(release)

    def _waiting_at(self, pipe: int) -> str:
        return f"writeconfig {self._pipes[pipe].name}; execq {self._script.name}"
