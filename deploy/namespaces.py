"""Two network namespaces joined by the relay of link.py, for tests and benchmarks."""

import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from deploy import link


@dataclass(frozen=True)
class Side:
    namespace: str
    address: str
    address6: str
    hidden: tuple[str, ...] = ()
    """Folders that look empty from this side, as another machine's would."""

    def command(self, *words: object) -> list[str]:
        """The command line that runs these words on this side."""
        for folder in self.hidden:  # `ip netns exec` keeps a command's mounts to itself.
            words = ("sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', folder, *words)
        return ["ip", "netns", "exec", self.namespace, *map(str, words)]

    def hiding(self, *folders: Path) -> "Side":
        return replace(self, hidden=(*self.hidden, *map(str, folders)))


@dataclass(frozen=True)
class Link:
    game: Side
    ai: Side

    def set(self, **conditions: float) -> dict[str, Any]:
        """Change `delay`, `jitter`, `loss`, `rate` or `stall`; the others stay as they are."""
        return link.change(self.game.namespace, **conditions)

    def bytes_carried(self) -> int:
        """Both ways, with the IP headers."""
        report = self.set()
        return int(report["out"]["bytes"] + report["back"]["bytes"])


@contextmanager
def joined(seed: int = 1, **conditions: float) -> Iterator[Link]:
    """On leaving, whatever still runs in the two namespaces is killed."""
    tag = secrets.token_hex(4)
    game = Side(f"cams-game-{tag}", "10.74.0.1", "fd74::1")
    ai = Side(f"cams-ai-{tag}", "10.74.0.2", "fd74::2")
    with ExitStack() as stack:
        for side in (game, ai):
            subprocess.run(["ip", "netns", "add", side.namespace], check=True)
            stack.callback(_remove, side.namespace)
        command = [sys.executable, link.__file__, "join", game.namespace, ai.namespace, f"--seed={seed}"]
        relay = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        stack.callback(relay.terminate)
        if not (relay.stdout and relay.stdout.readline()):
            raise RuntimeError("the relay did not start")
        made = Link(game, ai)
        made.set(**conditions)
        yield made


@contextmanager
def serving(side: Side, there: Mapping[str, str]) -> Iterator[None]:
    """Run `cams host` on one side, in the environment `there`, and exchange keys with it."""
    program, name = Path(sys.executable).with_name("cams"), side.namespace.split("-")[1]
    for truster, trusted, known_as in ((os.environ, there, name), (there, os.environ, "launcher")):
        key = subprocess.check_output([program, "keys"], env=trusted, text=True).strip()
        subprocess.check_output([program, "keys", "trust", known_as, key], env=truster)
    command = side.command(program, "host", side.address)
    with subprocess.Popen(command, env=there, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as host:
        try:
            if not (host.stdout and host.stdout.readline()):
                raise RuntimeError(f"`cams host` did not start on {side.address}")
            yield
        finally:
            host.terminate()


def _remove(namespace: str) -> None:
    for pid in subprocess.check_output(["ip", "netns", "pids", namespace]).split():
        with suppress(ProcessLookupError):
            os.kill(int(pid), signal.SIGKILL)
    subprocess.run(["ip", "netns", "delete", namespace], check=True)
