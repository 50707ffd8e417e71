"""The Quake II server as a child process."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from dca_nodes.games.process import GuardedProcess, Launch
from dca_nodes.games.quake2.install import game_library
from dca_nodes.games.quake2.waking import stage_waking


class ServerProcess(GuardedProcess):
    """Runs `q2ded` with `ends` as its input and its output. Maps go in the folder `maps`."""

    def __init__(
        self, program: Path, arguments: Sequence[str], ends: tuple[int, int], *, lockstep: bool = False
    ) -> None:
        def launch() -> Launch:
            command: list[str | Path] = [self._stage(program), "-datadir", self.folder, *arguments]
            return Launch(command, *ends, environment=stage_waking(self.home) if lockstep else {})

        super().__init__("Quake II", "dca-q2ded-", launch)

    def _stage(self, program: Path) -> Path:
        """Fill the folder. Returns the program to run."""
        self.maps = self.folder / "baseq2" / "maps"
        # From 8.70, the server cannot make its folder in an empty home, but still takes this older one.
        own = self.home / ".yq2" / "baseq2"
        for folder in (self.maps.parent, self.maps, own.parent, own):
            folder.mkdir(0o700)
        (own / "maps").symlink_to(self.maps)  # Only its home comes before the files beside the program.
        if not self.changes_user:
            return program
        staged = self.folder / "q2ded"
        shutil.copyfile(program, staged)
        shutil.copyfile(game_library(program), game_library(staged))
        for path in (self.maps.parent, self.maps, staged, game_library(staged)):
            path.chmod(0o755)
        self.give(own)
        self.give(own.parent)
        return staged
