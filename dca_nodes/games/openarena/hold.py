"""Holding the unmodified server still between frames. docs/openarena-server.md gives the reasons.

The server is held while `which` waits to open a named pipe. Once let go, it runs a script that we have
just written, which ends by waiting at the other pipe. Commands that hold no `wait` take no game time.
"""

import os
from pathlib import Path

from dca_nodes.errors import Failure, writing
from dca_nodes.games.openarena import journal
from dca_nodes.games.openarena.console import ServerConsole
from dca_nodes.games.openarena.process import ServerProcess

_MAX_PARTS = 13
"""Of one message. The server sends one in each turn."""
_EVENTS_OF_A_COMMAND = 16


def _turns(count: int, milliseconds: int, *, pause_bots: bool = True) -> str:
    """Each `wait` ends a turn of the server's loop."""
    turns = f"set fixedtime {milliseconds}; wait {count}"
    return f"set bot_pause 1; {turns}; set bot_pause 0" if pause_bots else turns


# Only a turn that begins after the hold reads the players' moves, so the first is short and runs no frame.
# The built-in bots sit it out: they steer once in each turn, and an empty one would reset the speed at which
# they are turning.
_FRAME = f"{_turns(1, 1)}; {_turns(1, 49, pause_bots=False)}"
_ADMITTING_FRAME = f"{_turns(1, 1)}; {_turns(1, 49 - _MAX_PARTS, pause_bots=False)}; {_turns(_MAX_PARTS, 1)}"


class Hold:
    """Give `stage` to the process that is to be held, then call `attached`."""

    def __init__(self, console: ServerConsole, seed: int) -> None:
        self._console, self._seed = console, seed
        self._side = 0
        self._texts: list[str | None] = [None, None]

    def stage(self, process: ServerProcess) -> list[str]:
        """Make the files. Returns the server's further arguments."""
        self._journal = journal.Journal(process.files, self._seed)
        self._pipes = [process.files / f"{self._console.secret}-{side}" for side in "ab"]
        self._scripts = [process.files / f"{side}.txt" for side in "ab"]
        for pipe in self._pipes:
            os.mkfifo(pipe, 0o600)
            process.give(pipe)
        for script in self._scripts:  # Other users must not read the password in one.
            script.touch(0o600)
            process.give(script)
        _write(self._scripts[1], self._waiting_at(0))
        return [*journal.ARGUMENTS, "+execq", self._scripts[1].name]

    def attached(self) -> None:
        self._console.read_until(self._marker(0))

    def begin(self) -> None:
        """Call it after each load. It puts the clock ahead, which leaves room for turns after a frame."""
        self.run(f"set timedemo 1; {_turns(1, _MAX_PARTS)}")

    def frame(self, *, is_admitting: bool) -> None:
        """Run one frame. A newcomer's first message needs more turns, to be whole by the end of the step."""
        self.run(*((_ADMITTING_FRAME, 2 + _MAX_PARTS) if is_admitting else (_FRAME, 2)))

    def run(self, commands: str, events: int = _EVENTS_OF_A_COMMAND) -> list[str]:
        """Let the server run these, and return what it printed by the time it is held again."""
        side, self._side = self._side, 1 - self._side
        self._journal.supply(events)
        if commands != self._texts[side]:
            _write(self._scripts[side], f"{commands}\n{self._waiting_at(self._side)}")
            self._texts[side] = commands
        release = os.open(self._pipes[side], os.O_RDWR)
        try:
            return self._console.read_until(self._marker(self._side))
        finally:
            os.close(release)

    def _marker(self, side: int) -> str:
        return f"{self._console.secret}-held-{side}"

    def _waiting_at(self, side: int) -> str:
        return f"echo {self._marker(side)}; which {self._pipes[side].name}; execq {self._scripts[side].name}"


def _write(path: Path, text: str) -> None:
    with writing(path.parent, "make room, or set TMPDIR", Failure):
        script = os.open(path, os.O_WRONLY)
        try:
            os.ftruncate(script, os.write(script, f"{text}\n".encode("ascii")))
        finally:
            os.close(script)
