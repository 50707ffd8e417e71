"""A real Q2PRO server, if DCA_Q2PRO names its `q2proded`. It has `Server`'s methods, but keeps real time."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from dca_nodes.games.quake2.console import ServerConsole
from dca_nodes.games.quake2.mapstore import cache_map
from dca_nodes.games.quake2.server import Server

Q2PRO = os.environ.get("DCA_Q2PRO")
NOBODY = 65534

needs_q2pro = pytest.mark.skipif(not Q2PRO, reason="set DCA_Q2PRO to a q2proded (see docs/contributing.md)")


class Q2Pro:
    lockstep = False
    join = Server.join

    def __init__(self, *, deathmatch=False, players=1, dmflags=0, password="", port=0, settings=(), **_):
        if not port:
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as free:
                free.bind(("127.0.0.1", 0))
                port = free.getsockname()[1]
        self.address = f"127.0.0.1:{port}"
        self._settings = {
            "net_ip": "127.0.0.1",
            "net_port": port,
            "net_enable_ipv6": 0,
            "public": 0,
            "sys_console": 1,
            "sv_allow_map": 1,
            "allow_download": 1,
            "deathmatch": int(deathmatch),
            "coop": int(not deathmatch),  # It has no game for a single player.
            "maxclients": players + 1,  # It would turn 1 into 4.
            "sv_reserved_slots": 1,
            "dmflags": dmflags,
            "password": password,
            **dict(settings),
        }

    def __enter__(self):
        with contextlib.ExitStack() as cleanup:
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
            self._maps = folder / "baseq2" / "maps"
            self._maps.mkdir(parents=True)
            # It refuses to run as root, and nobody else may be able to read the original.
            program = shutil.copy(Q2PRO, folder)
            (library,) = Path(Q2PRO).parent.glob("game*.so")
            shutil.copy(library, self._maps.parent)
            identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
            for path in (folder, *folder.rglob("*")) if identity else ():
                os.chown(path, NOBODY, NOBODY)
            settings = dict.fromkeys(("basedir", "libdir", "homedir"), folder) | self._settings
            words = [str(word) for pair in settings.items() if pair[1] != "" for word in ("+set", *pair)]
            self._console = ServerConsole()
            cleanup.callback(self._console.close)
            typed, printed = self._console.far_ends
            terminal = {"stdin": typed, "stdout": printed, "stderr": printed}
            process = cleanup.enter_context(
                subprocess.Popen([program, *words], cwd=folder, **terminal, **identity)
            )
            cleanup.callback(process.kill)
            self._console.attached(drain=True)
            self.pid, self.close = process.pid, cleanup.pop_all().close
        return self

    def __exit__(self, *_):
        self.close()

    def add_map(self, name, bsp):
        cache_map(bsp)
        (self._maps / f"{name}.bsp").write_bytes(bsp)
        (self._maps / f"{name}.bsp").chmod(0o644)

    def load(self, name, bsp):
        name = name.lower().replace(" ", "_")
        self.add_map(name, bsp)
        assert "SpawnServer" in (output := self.command(f"map {name} force")), output

    def command(self, text):
        return self._console.run(text)

    def step(self):
        """It needs no telling."""
