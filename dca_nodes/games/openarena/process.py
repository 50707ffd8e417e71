"""The OpenArena server as a child process."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from dca_nodes.games.openarena.install import find_server, served_folder
from dca_nodes.games.process import GuardedProcess, Launch

_STARTUP = {
    "com_basegame": "baseoa",
    "com_protocol": 71,
    "com_legacyprotocol": 71,
    "dedicated": 1,  # 2 would announce it to master servers
    "ttycon": 0,
    "vm_game": 0,  # Debian has the rules as a library only
    "bot_enable": 1,
}


class ServerProcess(GuardedProcess):
    """Runs `ioq3ded` with `ends` as its input and its output. It looks first in the folder `files`.

    `furnish` may put more there before it starts, and returns further arguments.
    """

    def __init__(
        self,
        settings: Mapping[str, str | int],
        ends: tuple[int, int],
        furnish: "Callable[[ServerProcess], Sequence[str]] | None" = None,
    ) -> None:
        program, data = find_server(), served_folder()

        def stage() -> Launch:
            self.files = self.folder / "own" / "baseoa"
            for folder in (self.files.parent, self.files, self.files / "maps"):
                folder.mkdir()
                folder.chmod(0o755)
            # An open folder can be read whatever lies above it, and its name has no + to split a command.
            data_fd, own_fd = held = [_open_folder(it, opened) for it in (data, self.folder)]
            (self.folder / "baseoa").symlink_to(f"/proc/self/fd/{data_fd}")
            paths = {"fs_basepath": f"/proc/self/fd/{own_fd}", "fs_homepath": f"/proc/self/fd/{own_fd}/own"}
            chosen = _STARTUP | paths | dict(settings)
            arguments = [word for name, value in chosen.items() for word in ("+set", name, str(value))]
            arguments += furnish(self) if furnish else ()
            return Launch([self._runnable(program), *arguments], *ends, held)

        with ExitStack() as opened:
            super().__init__("OpenArena", "dca-ioq3ded-", stage)

    def _runnable(self, program: Path) -> Path:
        if not self.changes_user:
            return program
        staged = shutil.copyfile(program, self.folder / "ioq3ded")
        staged.chmod(0o755)
        return staged


def _open_folder(folder: Path, cleanup: ExitStack) -> int:
    cleanup.callback(os.close, opened := os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
    return opened
